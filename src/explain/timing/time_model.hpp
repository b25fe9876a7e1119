#pragma once

// The time model predicts how long a launch takes on the GPU that a DeviceProfile describes.
//
// `count_launch` (launch_counts.hpp) counts the launch's requests, `simulate_caches` (caches.hpp) finds how
// much misses the caches, and `traffic_of` (traffic.hpp) joins the two. `workload_of` (workload.hpp) hands
// that to the machine instructions, and the profile's rates say what each then demands (demand.hpp).
//
// A limit is the time that one part of the GPU would take alone: the memory, the L2, the L1 together with
// shared memory, the constant cache, atomics, instruction issue, or latency. The launch takes at least the
// longest. How much longer, because the parts wait for each other, comes from a simulation of one
// multiprocessor (schedule.hpp). fitted.hpp has the constants that the profile lacks.

#include "explain/timing/workload.hpp"

namespace kapbench::explain {

/// How long one part of a GPU would take for a launch, if nothing else held it up.
struct HardwareLimit {
  std::string name;  ///< "memory", "L2", "L1", "banks", "constant", "atomics", "issue" or "latency"
  double seconds;
};

struct PredictedTime {
  double seconds = 0;
  std::vector<HardwareLimit> limits = {};  ///< the longest first
  /// Each instruction's share of the time: its share of each limit, of which the longest count most.
  std::vector<double> by_instruction = {};
};

PredictedTime predict_time(const Workload& workload, const DeviceProfile& device);

/// The same time without its parts, which takes half the work.
double predict_seconds(const Workload& workload, const DeviceProfile& device);

}  // namespace kapbench::explain
