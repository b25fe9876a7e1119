#pragma once

#include "interpret/program.hpp"

namespace kapbench::interpret {

/// Cuts the ops into stretches and ranks those. The last op is an exit for all threads.
void find_stretches(Program& program);

}  // namespace kapbench::interpret
