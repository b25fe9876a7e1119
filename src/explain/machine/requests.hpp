#pragma once

#include "explain/machine/copies.hpp"

namespace kapbench::explain {

/// Notes in the program where the machine code makes other requests than the PTX: accesses to shared and
/// local memory that are joined or dropped, atomics that are aggregated, and loops that are unrolled.
void note_requests(Program& program, const MachineCode& code, const MachineCopies& copies);

}  // namespace kapbench::explain
