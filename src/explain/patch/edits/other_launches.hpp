#pragma once

// A trial runs one launch, but an edit of the source holds for all. These are the others that can be known.

#include "core/extents.hpp"
#include "explain/patch/source/kernel_source.hpp"

namespace kapbench::explain::patch {

/// What an edit has to know of another case, which may be of any kernel.
struct OtherCase {
  std::set<std::filesystem::path> files;  ///< its source and headers, in their real folders
  std::string kernel;                     ///< without namespaces and arguments; empty for the only one
  Extents block;
  bool may_overlap = false;  ///< it passes an array more than once
};

/// Those of the cases that may run this kernel, or another instance of its template.
std::vector<OtherCase> cases_of_kernel(const KernelSource& source,
                                       const std::vector<const OtherCase*>& cases);

/// Whether the source names the kernel other than to declare it, as it must to launch it.
bool is_launched_in_source(const KernelSource& source);

}  // namespace kapbench::explain::patch
