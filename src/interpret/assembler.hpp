#pragma once

#include "interpret/program.hpp"

namespace kapbench::interpret {

/// Notes in the ops what NVIDIA's assembler does to the accesses that PTX shows: it merges adjacent ones to
/// shared memory where it can tell their alignment, and has a warp combine some of its atomics.
void imitate_assembler(Program& program);

}  // namespace kapbench::interpret
