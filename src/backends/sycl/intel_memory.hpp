#pragma once

#include "measure/device_facts.hpp"

namespace kapbench {

/// The memory's published peak, from the name, the Xe-cores and the memory in `facts`. 0 for an unknown card.
double intel_peak_bytes_per_second(const DeviceFacts& facts);

}  // namespace kapbench
