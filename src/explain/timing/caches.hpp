#pragma once

// The cache model. It runs a few blocks again, on interpreters of its own, to learn which share of each op's
// global requests misses the L1 and the L2. traffic.hpp applies those shares to the counts of the launch.
//
// Blocks that run side by side evict each other's lines, while blocks that follow each other reuse them. No
// affordable run shows both, so there are two:
//
// - The blocks of one multiprocessor, as many at once as the occupancy allows. Their requests are recorded,
//   and replayed in rounds, in which each warp, in a shuffled order, issues what it can without waiting. They
//   go through an L1 of the size that shared memory leaves, and this multiprocessor's share of the L2. That
//   gives the L1's misses, and the L2's capacity misses: sectors that were loaded, evicted and needed again.
// - A row of consecutive blocks, one after another, through the whole L2. That gives the cold misses.
//
// Blocks that communicate do other things alone, so there the grid's first blocks run together for both.
//
// The caches are sectored and least-recently-used (line_cache.hpp). Stores and atomics go past the L1, which
// only merges neighbouring stores, and memory is read in pairs of sectors. An array of at most half the L2 is
// taken never to be evicted. Blocks are dealt to multiprocessors in turn. The L2's partitions, the TLBs and
// hints for eviction are not modelled.

#include "explain/interpreter/interpreter.hpp"
#include "explain/timing/occupancy.hpp"

namespace kapbench::explain {

/// What an op's requests to global memory send on from a cache to the next level.
struct MissTraffic {
  double requests = 0;
  double missing_requests = 0;
  double read_sectors = 0;
  double written_sectors = 0;
  double lines = 0;  ///< the lines that those sectors are in

  void add(const MissTraffic& other, double times = 1) {
    for (double MissTraffic::*part :
         {&MissTraffic::requests, &MissTraffic::missing_requests, &MissTraffic::read_sectors,
          &MissTraffic::written_sectors, &MissTraffic::lines})
      this->*part += other.*part * times;
  }
};

/// The basic blocks that each warp of one block ran, in order. A long path is cut off.
using WarpPaths = std::vector<std::vector<int>>;

/// Each list has an entry for each op.
struct CacheSimulation {
  std::vector<MissTraffic> l1_misses;
  std::vector<MissTraffic> cold_misses;
  std::vector<MissTraffic> capacity_misses;
  std::vector<MissTraffic> constant_misses;  ///< its `lines` are the misses of the constant cache
  std::vector<WarpPaths> paths = {};
  WarpPaths largest_paths = {};  ///< of a block that is far larger than most, if there is one
};

/// What shared memory leaves of the array that it has in common with the L1.
double l1_bytes_left(const DeviceProfile& device, const Occupancy& occupancy);

/// With `from_start` the row of blocks begins at block 0. `work` is a budget, as Interpreter::work counts. A
/// block that cannot be run ends its part of the simulation. `largest` is a block whose paths are wanted too.
CacheSimulation simulate_caches(const Program& program, InterpreterSettings settings,
                                const DeviceProfile& device, const Occupancy& occupancy, bool from_start,
                                Index work, Index largest = no_index);

}  // namespace kapbench::explain
