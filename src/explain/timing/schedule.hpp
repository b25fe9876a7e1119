#pragma once

// Simulates the busiest multiprocessor, to learn how far its warps hide each other's waits.
//
// Its resident blocks' warps follow their routes through the machine code. A warp waits as the assembler has
// told it to: so many cycles after an instruction, and for the scoreboards of loads. It also waits for its
// turn at a scheduler, a pipe and each station (demand.hpp), which serve in the order of arrival. Whether a
// load misses a cache is drawn by lot, from the shares that the cache model has found.
//
// A few waves of blocks are enough, and a few iterations of a long loop (thinning.hpp). The time is then
// scaled to the whole launch.

#include "explain/timing/demand.hpp"

namespace kapbench::explain {

struct ScheduledTime {
  double cycles = 0;
  /// For each instruction, how long warps take over it or wait for its result. Only the proportions count.
  std::vector<double> waits = {};
};

/// Without `has_queues`, no warp waits for another except at a barrier, which leaves the latency alone.
ScheduledTime simulate_schedule(const Workload& workload, const std::vector<Demand>& demands,
                                const DeviceProfile& device, bool has_queues);

}  // namespace kapbench::explain
