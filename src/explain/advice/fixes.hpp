#pragma once

#include "explain/advice/kernel_report.hpp"

namespace kapbench::explain {

/// Tries padding and swizzles on each array in shared memory, other orders of a block's axes, and an array
/// for each member of a structure. An access gets those that help it and, on the whole, the kernel.
void add_fixes(std::vector<KernelAccess>& accesses, const Program& program, const LaunchCounts& launch,
               const KernelSettings& settings);

}  // namespace kapbench::explain
