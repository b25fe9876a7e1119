#pragma once

// What a build learns from PTX and from its assembler.

#include "compile/request.hpp"
#include "experiment/serialize.hpp"
#include "ptx/module.hpp"

namespace kapbench::compile {

/// Throws CompileError.
ptx::Module read_ptx_file(const std::filesystem::path& file);

/// Of a kernel in the user's own PTX. Throws BadParameter if there is none of that name.
Json record_of_ptx_kernel(const ptx::Module& module, const Request& request);

/// The text without the wrapper's pointers to kernels and variables, whose symbols are noted by its names.
std::string take_exports_from_ptx(const std::string& text, std::map<std::string, std::string>& symbols);

/// From the report of `ptxas -v`.
std::map<std::string, Index> resources_in(const std::string& report, const std::string& symbol);

}  // namespace kapbench::compile
