#pragma once

#include "explain/patch/edits/candidate.hpp"
#include "explain/patch/edits/shared_array.hpp"

namespace kapbench::explain::patch {

/// A padding or a swizzle as edits of the source, and in words.
struct Rewrite {
  TextEdits edits;
  std::string change;
};

/// `layout` counts the array's elements. Nothing if the source cannot express it safely.
std::optional<Rewrite> rewrite_layout(const SharedArray& array, const Relayout& layout,
                                      const KernelSource& source);

}  // namespace kapbench::explain::patch
