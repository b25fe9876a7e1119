#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "compile/compiled_kernel.hpp"

namespace kapbench::compile {

struct Request {
  kernel::Source source = {};
  std::string kernel = {};
  /// "sm90" or "gfx90a". A Kokkos file is compiled for all backends of the build at once, and has none.
  std::string architecture = {};
  std::vector<std::string> variables = {};  ///< names that may be `__constant__` or `__device__` variables

  auto operator<=>(const Request&) const = default;
};

/// The compiler's words, with the user's file and line.
class CompileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The compiler is not installed. The message says how to get it.
class NoCompiler : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Compiles each distinct source once, with all the kernels that were asked of it, side by side and into
/// the cache. No compiler outlives it.
class Compilations {
 public:
  Compilations();
  ~Compilations();
  Compilations(const Compilations&) = delete;
  Compilations& operator=(const Compilations&) = delete;

  /// Only notes it, so that one run of the compiler can serve many requests.
  void ask(const Request& request);
  /// Starts all that was asked, and waits for this one. Throws CompileError, NoCompiler, or BadParameter
  /// ("kernel") if the file has no such kernel.
  const CompiledKernel& get(const Request& request);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kapbench::compile
