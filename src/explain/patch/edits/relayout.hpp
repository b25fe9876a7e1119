#pragma once

#include "explain/patch/edits/candidate.hpp"
#include "explain/patch/edits/shared_array.hpp"

namespace kapbench::explain::patch {

/// A padding or a swizzle as edits of the source, and in words.
struct Rewrite {
  TextEdits edits;
  std::string change;
};

/// Whether the layout does the same within each row of that length, and so is one of the columns alone.
bool is_alike_in_each_row(const Relayout& layout, Index row);

/// `layout` counts the array's elements. Nothing if the source cannot express it safely.
std::optional<Rewrite> rewrite_layout(const SharedArray& array, const Relayout& layout,
                                      const KernelSource& source);

}  // namespace kapbench::explain::patch
