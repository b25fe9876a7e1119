#pragma once

// Finds the machine blocks that do the work of each basic block of the PTX.
//
// The assembler may cut a basic block into several, join several into one, and make more than one copy: of a
// loop's body, say, one that does four iterations, and others for the last two and the last one. It also
// moves single instructions anywhere, so lines alone would not tell. A copy is therefore the blocks of one
// machine loop that together have most of the basic block's lines. How often its loads, stores and
// arithmetic recur there tells for how many visits it stands.
//
// A machine block that is in copies of several basic blocks runs with the one that it has most of. One that
// is in none runs with its dominator.

#include "explain/machine/code.hpp"

namespace kapbench::explain {

struct MachineCopy {
  std::vector<int> blocks;  ///< all that have instructions of the basic block
  int visits = 1;
  /// The blocks that run with each of those visits. Most run with the first.
  std::vector<std::vector<int>> runs = {};
};

/// For each basic block of the PTX, its copies, that in the deepest loop first. The others stand for fewer
/// visits, in falling order. A basic block that has left no instruction has none.
using MachineCopies = std::vector<std::vector<MachineCopy>>;

MachineCopies find_copies(const MachineCode& code, const Program& program);

}  // namespace kapbench::explain
