#pragma once

#include <set>

#include "kernel/kernel_case.hpp"

namespace kapbench::kernel {

/// The file, and every header that it could include from beside it or from its `include` folders. It needs no
/// compiler, and so also lists what a condition leaves out.
std::set<std::filesystem::path> own_files(const Source& source);

/// Of their contents, wherever they lie.
std::string digest_of(const Source& source);

/// Fills the `sources` of each experiment of kernels. A file that cannot be read is an error, and its
/// experiment goes.
void record_sources(std::vector<Experiment>& experiments, std::vector<Diagnostic>& errors);

/// Whether a source is no longer as `record_sources` found it.
bool was_edited(const Experiment& experiment, const std::string& file);

}  // namespace kapbench::kernel
