#pragma once

#include "explain/machine/copies.hpp"

namespace kapbench::explain {

/// The machine blocks that a warp runs, in order.
using Route = std::vector<int>;

/// Turns warps' paths through the PTX into routes. Of a basic block's copies it takes that for the most
/// visits which the loop still has before it, as the assembler's own guards do.
class Router {
 public:
  Router(const Program& program, const MachineCopies& copies);

  /// `path` has the basic blocks that one warp ran.
  Route route_of(const std::vector<int>& path);
  /// How often each machine block runs in a launch that has these visits of each basic block. They go to its
  /// copies as they did in the paths so far.
  std::vector<double> executions(const std::vector<double>& visits, std::size_t machine_blocks) const;

 private:
  std::vector<int> visits_left(const std::vector<int>& path) const;

  const Program& program_;
  const MachineCopies& copies_;
  std::vector<std::vector<double>> visits_by_copy_;
};

}  // namespace kapbench::explain
