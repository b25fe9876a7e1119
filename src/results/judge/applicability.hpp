#pragma once

#include <string>

#include "core/language.hpp"
#include "results/file/result.hpp"

namespace kapbench {

/// SYCL on a CPU included, which has real teams.
bool runs_on_cpu(const DeviceFacts& device);

Language language_of(const DeviceFacts& device);

/// What the device lacks that the comparison of these two cases is about: "a CPU has no banks ...". Empty if
/// it lacks nothing. Without an `about` in the claim, that follows from the pattern and from what differs.
std::string find_lack(const Experiment& experiment, const Claim& claim, const CaseResult& subject,
                      const CaseResult& reference, const DeviceFacts& device);

}  // namespace kapbench
