#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "kernel/kernel_case.hpp"
#include "kernel/type.hpp"

namespace kapbench::compile {

/// A kernel that a device can load. Its files are in the cache, and may hold other kernels too.
struct CompiledKernel {
  kernel::Language language = kernel::Language::cuda;
  std::filesystem::path code = {};  ///< a cubin, an AMD code object, or for Kokkos a shared library
  std::filesystem::path ptx = {};   ///< of CUDA and PTX, with line information
  std::string symbol = {};
  kernel::Signature signature = {};
  std::map<std::string, std::string> variable_symbols = {};  ///< by the names in the signature
  /// What the compiler tells of "registers", "spill_store_bytes", "spill_load_bytes", "local_bytes" and
  /// "static_shared_bytes".
  std::map<std::string, Index> resources = {};
  std::string compiler = {};    ///< "nvcc 13.0.88"
  std::string defined_at = {};  ///< "transpose.cu:12"; empty if unknown
};

}  // namespace kapbench::compile
