#pragma once

#include <memory>

#include "harness/kernel_device.hpp"

struct CUstream_st;

namespace kapbench::nvidia {

/// Loads CUDA and PTX kernels with NVIDIA's driver, which it finds at run time. Cases share their modules.
class KernelLoader {
 public:
  /// `gpu` is as the CUDA runtime counts them, and `stream` is a cudaStream_t of that GPU's primary context.
  /// Use it and its kernels on the thread that made it.
  KernelLoader(int gpu, CUstream_st* stream);
  ~KernelLoader();
  KernelLoader(const KernelLoader&) = delete;
  KernelLoader& operator=(const KernelLoader&) = delete;

  /// As KernelDevice::load, for Language::cuda and Language::ptx.
  std::unique_ptr<LoadedKernel> load(const compile::CompiledKernel& compiled, const kernel::Launch& launch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kapbench::nvidia
