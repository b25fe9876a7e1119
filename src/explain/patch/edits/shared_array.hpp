#pragma once

// An array in shared memory can be laid out anew only if all its uses are known, and each names one element.
// A pointer into it could be moved by any amount, so it must not outlive its expression.

#include "explain/patch/source/kernel_source.hpp"

namespace kapbench::explain::patch {

struct SharedArray {
  const Node* name;
  Nodes extents;  ///< the outermost first
  // The rest is empty unless `is_movable`.
  bool is_movable = false;
  std::vector<Nodes> indices = {};  ///< those of each use
  bool has_vectors = false;         ///< some use casts an element's address to that of another type
  /// For each function that it is passed to, the one call.
  std::map<const Node*, const Node*> calls = {};

  const Node& declaration() const { return owner_of(*name); }
};

/// Nothing unless there is just one of that name, whose extents are written out.
std::optional<SharedArray> find_shared_array(const KernelSource& source, const std::string& name);

/// Where a flat array is `[H * W]` and each index is `row * W + column`, the W of each, with the size's
/// first. Empty unless the columns are the same for every input, so that one run shows whether they stay in a
/// row.
Nodes row_lengths_of(const SharedArray& array, const KernelSource& source);

}  // namespace kapbench::explain::patch
