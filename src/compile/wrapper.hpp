#pragma once

// The file that the compiler is given: it includes the user's, and exports each kernel with its signature.

#include <span>

#include "compile/declarations.hpp"
#include "compile/request.hpp"

namespace kapbench::compile {

/// A request, and what it names in the source.
struct Export {
  const Request* request = nullptr;
  const DeclaredFunction* function = nullptr;
  std::string expression = {};              ///< that names the kernel, with all its template arguments
  std::vector<std::string> variables = {};  ///< with their namespaces
};

/// Throws BadParameter if the source has no such kernel.
Export find_export(const Request& request, const Declarations& declared);

/// All of the source, for the preprocessor. The requests have one source and target.
std::string source_text(std::span<const Request* const> requests, const std::set<std::string>& members = {});

/// What follows that. Export n is "kapbench_kernel_n", its variable k "kapbench_variable_n_k", and its
/// signature the JSON after `signature_mark(n)` in the code.
std::string exports_text(std::span<const Export> exports);
std::string signature_mark(std::size_t number);

}  // namespace kapbench::compile
