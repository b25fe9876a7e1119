#pragma once

// An edit is tried on a copy of the user's files. The copy lies among the compiled kernels, in a folder that
// only the user can read and that is named after its contents. So a second run finds its code in the cache,
// and it is pruned like that code. Within that folder each file has its absolute path, so that relative
// includes find the copies.

#include "explain/patch/source/kernel_source.hpp"

namespace kapbench::explain::patch {

/// Writes the files unless they are there, and gives the source that compiles them. Throws OutputError.
kernel::Source edited_copy(kernel::Source source, const FileTexts& texts);

}  // namespace kapbench::explain::patch
