#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/gpu/gpu_choice.hpp"
#include "experiment/declaration.hpp"
#include "measure/backend.hpp"

namespace kapbench {

/// The registered patterns, by name. Needs no device.
const Catalog& pattern_catalog();

/// The backends of this build, the default first. Needs no device.
std::vector<std::string> compiled_backends();

struct Toolchain {
  std::string compiler;
  std::string kokkos;
  std::string kokkos_kernels;
};

Toolchain toolchain();

/// A warning if this machine has a GPU that this build cannot use, else empty.
std::string unused_gpu_warning();

/// Kokkos, from its start to its end. One in a process; it must outlive all workloads.
class Runtime {
 public:
  /// Ranks on one node take its GPUs in turn, unless the request or Kokkos's variables name one. Throws
  /// InputError if the build needs a GPU and finds none, or not that one.
  explicit Runtime(const DeviceRequest& request = {});
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  /// `name` is one of `compiled_backends`. Throws InputError if this rank would share a GPU with another.
  Backend& backend(const std::string& name);

 private:
  DeviceRequest request_;
  GpuChoice choice_;
  std::vector<std::unique_ptr<Backend>> backends_;
};

}  // namespace kapbench
