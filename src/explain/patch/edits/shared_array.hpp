#pragma once

// An array in shared memory can be laid out anew only if all its uses are known, and each names one element.
// A pointer into it could be moved by any amount, so it must not outlive its expression.

#include "explain/patch/edits/value_range.hpp"

namespace kapbench::explain::patch {

struct SharedArray {
  const Node* name;
  Nodes extents;  ///< the outermost first
  // The rest is empty unless `is_movable`.
  bool is_movable = false;
  std::vector<Nodes> indices = {};  ///< those of each use
  bool has_vectors = false;         ///< some use casts an element's address to that of another type
  Nodes leading_dimensions = {};    ///< the arguments of `wmma` that repeat the last extent
  Calls calls = {};                 ///< of the functions that it is passed to
  /// Where it is `[H * W]`, and each index is `row * W + column` with a column below W: each W, the size's
  /// first.
  Nodes row_lengths = {};

  const Node& declaration() const { return owner_of(*name); }
  /// What says how many elements a row has, in the declaration. Null if it has no rows.
  const Node* row() const {
    return extents.size() > 1 ? extents.back() : row_lengths.empty() ? nullptr : row_lengths[0];
  }
};

/// Nothing unless there is just one of that name, whose extents are written out.
std::optional<SharedArray> find_shared_array(const KernelSource& source, const std::string& name,
                                             const Extents& block);

}  // namespace kapbench::explain::patch
