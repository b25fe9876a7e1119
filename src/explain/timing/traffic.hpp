#pragma once

#include "explain/timing/caches.hpp"
#include "explain/timing/launch_counts.hpp"

namespace kapbench::explain {

/// What an op's requests to global memory cause in a whole launch. Each list has an entry for each op.
struct LaunchTraffic {
  std::vector<MissTraffic> l2;
  std::vector<MissTraffic> memory;
  std::vector<double> evicted_sectors;  ///< those of the memory's reads that the L2 has had before
};

/// With `is_warm`, the launch before has left in the L2 what fits there.
LaunchTraffic traffic_of(const Program& program, const LaunchCounts& launch,
                         const CacheSimulation& simulation, const DeviceProfile& device, bool is_warm);

}  // namespace kapbench::explain
