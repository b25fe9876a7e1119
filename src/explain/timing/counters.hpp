#pragma once

#include "explain/timing/workload.hpp"

namespace kapbench::explain {

/// The predicted hardware counters, with the names and in the order that a result has.
using Counters = std::vector<std::pair<const char*, double>>;

/// Those of sectors and wavefronts.
Counters request_counters(const Program& program, const ExecutionCounts& counts);
/// The rest, which need the machine code.
Counters machine_counters(const Workload& workload, const DeviceProfile& device);

}  // namespace kapbench::explain
