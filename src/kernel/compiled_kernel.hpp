#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>

#include "core/arrays/type.hpp"
#include "kernel/ptx/module.hpp"
#include "kernel/sass/listing.hpp"

namespace kapbench::kernel {

/// What a source is compiled into.
enum class Product {
  cubin,   ///< Code for NVIDIA's driver, from CUDA, HIP or PTX.
  hip,     ///< A shared library that launches a kernel on an AMD GPU.
  kokkos,  ///< A shared library that calls a function on one backend.
  library  ///< A shared library of host code, made by NVIDIA's compiler.
};

/// The message has the compiler's words, with the user's file and line.
class CompileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The files that a kernel's line information refers to.
struct SourceFiles {
  std::filesystem::path main = {};
  std::filesystem::path folder = {};  ///< Relative paths start here.
  /// The files that the user wrote, and the names that `#line` gives them. Libraries' headers are left out.
  std::set<std::filesystem::path> own = {};
};

/// The code of a launch.
struct CompiledKernel {
  Product product = Product::cubin;
  /// What a device loads. The file is in the cache, never changes, and may hold other kernels too.
  std::filesystem::path binary = {};
  std::string symbol = {};
  Signature signature = {};
  std::map<std::string, std::string> variable_symbols = {};  ///< The keys are the signature's names.
  /// What a Kokkos function hands back beside its Views. An offset is 0 for the return value, and else the
  /// number of a reference parameter.
  std::vector<Field> results = {};
  /// What the assembler tells of "registers", "spill_store_bytes", "spill_load_bytes", "local_bytes" and
  /// "static_shared_bytes".
  std::map<std::string, double> resources = {};
  /// Gives the module that holds the kernel, or throws CompileError. Only a cubin has one. It is read on
  /// demand, since the modules of a long sweep would take much memory together.
  std::function<std::shared_ptr<const ptx::Module>()> read_ptx = nullptr;
  /// Gives what the assembler has made of that PTX, or throws sass::Unreadable. Only a cubin has it.
  std::function<sass::Code()> read_machine_code = nullptr;
  SourceFiles sources = {};
  std::string compiler = {};    ///< "nvcc 13.0.88"
  std::string defined_at = {};  ///< "transpose.cu:12"
  std::string refusal = {};     ///< Why the kernel cannot run on its target, or empty.

  /// For what can do without the PTX: null if there is none with this kernel that kapbench can read.
  std::shared_ptr<const ptx::Module> readable_ptx() const {
    try {
      const std::shared_ptr<const ptx::Module> module = read_ptx ? read_ptx() : nullptr;
      return module != nullptr && module->find(symbol) != nullptr ? module : nullptr;
    } catch (const CompileError&) {
      return nullptr;
    }
  }
};

}  // namespace kapbench::kernel
