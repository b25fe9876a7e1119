#pragma once

#include <memory>

#include "experiment/params.hpp"
#include "measure/device_facts.hpp"
#include "measure/workload.hpp"
#include "nvidia/context.hpp"

namespace kapbench::nvidia {

/// Does what `empty`, `footprint`, and the reads and writes of `stream` do, for the ceilings of a build
/// without Kokkos's CUDA backend. Throws Unsupported for any other pattern.
std::unique_ptr<Workload> make_probe(Context& context, const DeviceFacts& facts, const std::string& pattern,
                                     const Params& params);

}  // namespace kapbench::nvidia
