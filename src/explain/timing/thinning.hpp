#pragma once

#include "explain/machine/route.hpp"

namespace kapbench::explain {

/// A machine block of a route, and how many of the whole route's it stands for.
struct WeightedBlock {
  int block;
  float weight;
};

/// Shortens a route to about `share` of its length, by leaving out iterations of its loops, evenly and the
/// outermost first. Warps that go round a loop equally often keep the same iterations, and so still meet at
/// its barriers.
std::vector<WeightedBlock> thinned(const Route& route, double share, const std::vector<MachineBlock>& blocks,
                                   const std::vector<MachineLoop>& loops);

}  // namespace kapbench::explain
