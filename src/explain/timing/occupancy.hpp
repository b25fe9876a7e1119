#pragma once

#include "explain/interpreter/program/program.hpp"
#include "explain/timing/profile.hpp"

namespace kapbench::explain {

/// What a multiprocessor holds of a launch at once.
struct Occupancy {
  /// What keeps more from fitting. With `threads` the multiprocessor is as full as this block can make it.
  enum class Bound { threads, blocks, registers, shared_memory, grid };

  Index blocks = 1;        ///< 0 if a block does not fit
  Index shared_bytes = 0;  ///< the shared memory of those blocks together
  Bound bound = Bound::threads;
  double most_warps = 0;      ///< that any kernel could have on a multiprocessor
  double achieved_warps = 0;  ///< the mean over the launch and all multiprocessors
};

/// What one block takes of a multiprocessor.
struct BlockNeeds {
  Index warps = 1;
  Index registers = 0;  ///< of each thread
  Index shared_bytes = 0;
};

/// Follows NVIDIA's occupancy calculator, with shared memory allocated as it is since sm80. A small grid is
/// spread over all multiprocessors.
Occupancy occupancy_of(Index grid_blocks, const BlockNeeds& needs, const DeviceProfile& device);

}  // namespace kapbench::explain
