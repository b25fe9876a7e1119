#pragma once

#include "diagnose/diagnosis.hpp"

namespace kapbench::diagnose {

/// Tries padding and swizzles on each array in shared memory, other orders of a block's axes, and an array
/// for each member of a structure. An access gets those that help it and, on the whole, the kernel.
void add_fixes(std::vector<Line>& lines, const interpret::Program& program, const interpret::Needs& needs,
               const predict::LaunchCounts& launch, const Settings& settings);

}  // namespace kapbench::diagnose
