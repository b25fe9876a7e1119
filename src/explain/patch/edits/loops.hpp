#pragma once

#include "explain/patch/source/text_edit.hpp"

namespace kapbench::explain::patch {

/// The `for` and `while` loops within a node.
Nodes loops_in(const Node& node);

/// How often a loop `for (int i = A; i < B; i += C)` goes round, if those three are constants.
std::optional<Index> trip_count_of(const Node& loop, const KernelSource& source);

/// Has the compiler unroll a loop `factor` times, or fully for 0. Nothing if its author already asks for as
/// much, or for something that depends on a macro.
std::optional<TextEdit> unroll(const Node& loop, int factor);

}  // namespace kapbench::explain::patch
