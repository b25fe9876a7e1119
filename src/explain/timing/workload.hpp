#pragma once

// A workload is all that the time model knows of a launch: its machine code, what each instruction moves, and
// the routes of a few blocks' warps. It is a plain value. Advice is priced by changing a copy, as if the
// advice had been followed, and predicting again.

#include "explain/machine/route.hpp"
#include "explain/timing/traffic.hpp"

namespace kapbench::explain {

/// What one warp moves when it runs an instruction, on average.
struct Movement {
  // In the multiprocessor.
  double passes = 0;  ///< through the L1, for global and local memory
  double lines = 0;
  double wavefronts = 0;  ///< through shared memory
  double constant_passes = 0;
  double constant_misses = 0;
  double tensor_cycles = 0;
  // Beyond it, for global memory. The lines of `memory` are those that open a row.
  MissTraffic l2 = {};
  MissTraffic memory = {};
  /// The caches' share in these follows from the size of all resident stacks.
  double local_sectors = 0;
  // Of atomics.
  double turns = 0;
  double shared_requests = 0;
  double shared_conflicts = 0;
  double shared_collisions = 0;
  bool loops_in_shared = false;

  void add(const Movement& other, double times = 1);
  Movement operator*(double times) const;
};

struct WorkInstruction : MachineInstruction {
  Movement moves = {};
  double executions = 0;  ///< by all warps of the launch
  // Only advice changes these two.
  double share = 1;    ///< of its executions that are left
  double exposed = 1;  ///< the share of them whose result a warp has to wait for
};

/// The routes of a block's warps.
using BlockRoutes = std::vector<Route>;

struct RecordedRoutes {
  std::vector<BlockRoutes> usual;
  std::vector<BlockRoutes> largest;  ///< one block, if it is far larger than most
  double mean_instructions = 0;      ///< of all the launch's blocks, as it was recorded
};

struct Workload {
  std::vector<WorkInstruction> instructions;
  std::vector<MachineBlock> machine_blocks;
  std::vector<MachineLoop> loops;
  std::shared_ptr<const RecordedRoutes> routes;
  double blocks = 1;
  int warps = 1;     ///< of each block
  int resident = 1;  ///< the blocks that a multiprocessor holds at once
  double largest_block = 1;
  double l1_bytes = 0;     ///< what shared memory leaves
  double stack_bytes = 0;  ///< of each thread
  AtomicContention::Turns hottest_atomics = {};
  SwapContention::Swaps swaps = {};
  double hottest_stores = 0;
};

/// A launch's machine code, and the copies that tie it to the program.
struct Machine {
  MachineCode code;
  MachineCopies copies;
};

Workload workload_of(const Program& program, const Machine& machine, const LaunchCounts& launch,
                     const CacheSimulation& simulation, const LaunchTraffic& traffic,
                     const DeviceProfile& device, const Occupancy& occupancy, double stack_bytes);

}  // namespace kapbench::explain
