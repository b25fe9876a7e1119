#pragma once

#include "core/extents.hpp"
#include "explain/patch/source/kernel_source.hpp"

namespace kapbench::explain::patch {

/// For each function that the kernel calls from one place only, that call.
using Calls = std::map<const Node*, const Node*>;

struct ValueRange {
  Index least;
  Index most;
};

/// Bounds that an integer expression keeps for every input, in blocks of these extents. They follow from
/// constants, remainders and the heads of loops. Nothing if there are none, or if it may be negative.
std::optional<ValueRange> range_of(const Node& expression, const KernelSource& source, const Extents& block,
                                   const Calls& calls);

/// What the call gives for a parameter of its function, or of that function's template. Else null.
const Node* argument_for(const Node& declared, const Calls& calls);

}  // namespace kapbench::explain::patch
