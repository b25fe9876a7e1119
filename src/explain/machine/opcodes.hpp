#pragma once

#include "explain/machine/code.hpp"

namespace kapbench::explain {

/// What follows from an instruction's text, and that of the one before it, if any. An opcode that is not
/// known computes on the integer pipe.
MachineInstruction classified(const sass::Instruction& listed, const sass::Instruction* before);

}  // namespace kapbench::explain
