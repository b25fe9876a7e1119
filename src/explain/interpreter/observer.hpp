#pragma once

#include "explain/interpreter/program/program.hpp"

namespace kapbench::explain {

/// One memory instruction of one warp, as the assembler issues it.
struct WarpRequest {
  int op;
  int warp;
  ptx::Space space;
  const MemoryRegion* region;  ///< the first thread's region; null if its address is near none
  LaneMask active;
  const LaneValues& addresses;  ///< these are generic addresses
  int bytes;
  bool writes;
  Bits shape = 0;  ///< the same for requests whose addresses differ only by one amount
};

/// Is told what warps do, in the order in which they are interpreted.
class ExecutionObserver {
 public:
  /// What follows is of this block. Blocks that run together take many turns.
  virtual void on_turn(Index /*block*/) {}
  virtual void on_end(Index /*block*/) {}
  virtual void on_basic_block(int warp, int basic_block, LaneMask active) = 0;
  virtual void on_request(const WarpRequest& request) = 0;
  /// A thread's compare-and-swap on global memory has changed the word.
  virtual void on_swap(Bits /*address*/) {}

 protected:
  ~ExecutionObserver() = default;
};

}  // namespace kapbench::explain
