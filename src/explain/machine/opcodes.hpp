#pragma once

#include "explain/machine/code.hpp"

namespace kapbench::explain {

/// What follows from an instruction's own text. An opcode that is not known computes on the integer pipe.
MachineInstruction classified(const sass::Instruction& listed);

}  // namespace kapbench::explain
