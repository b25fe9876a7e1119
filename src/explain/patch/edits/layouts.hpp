#pragma once

#include "explain/patch/edits/candidate.hpp"

namespace kapbench::explain::patch {

/// The search for layouts sees only addresses. This makes its paddings those of the rows that the source
/// declares, and withdraws those that no longer fit into a block's static shared memory. It also withdraws
/// the swizzles of arrays that `wmma` moves.
void fit_layouts(KernelReport& report, const Program& program, const KernelSource& source,
                 const Architecture& rules);

}  // namespace kapbench::explain::patch
