#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kapbench::compile {

struct DeclaredFunction {
  std::string name;                     ///< with its namespaces
  std::string defined_at;               ///< "transpose.cu:12"
  std::vector<std::string> parameters;  ///< their names; empty for one without
  std::vector<std::string> first_type;  ///< the words of the first parameter
  std::vector<std::string> template_parameters;
  bool is_kernel = false;  ///< `__global__`
};

/// The names in a source, which no compiler tells. Their types are left to the compiler.
struct Declarations {
  std::vector<DeclaredFunction> functions;
  std::vector<std::string> variables;  ///< `__constant__` and `__device__`, with their namespaces
  std::set<std::string> members;       ///< every name that could be a structure's member
  std::set<std::string> files;         ///< all that were read, the user's or not
};

/// From the preprocessor's output, of which only the files that are `is_own` are looked into.
Declarations find_declarations(std::string_view preprocessed,
                               const std::function<bool(const std::string&)>& is_own);

}  // namespace kapbench::compile
