#include "backends/gpu/stream_driver.hpp"

#ifdef KOKKOS_ENABLE_CUDA

#include <cuda.h>

#include "nvidia/card.hpp"
#include "nvidia/counters.hpp"
#include "nvidia/driver.hpp"

namespace kapbench {
namespace {

int own_gpu() { return gpu_space().cuda_device(); }

class CudaDriver final : public StreamDriver {
 public:
  CudaDriver()
      : StreamDriver(gpu_space().cuda_stream(),
                     nvidia::attribute_of(own_gpu(), nvidia::Attribute::clock_khz)),
        card_(own_gpu()) {}

  DeviceFacts facts() override { return card_.facts(); }
  std::optional<bool> throttled() override { return card_.throttled(); }
  std::optional<int> processes() override { return card_.processes(); }
  void forget_persisting_lines() override { nvidia::reset_persisting_lines.status(); }
  std::optional<Counters> count(Workload& workload, const std::function<void()>& before_each) override {
    return nvidia::count_launch(own_gpu(), workload, before_each);
  }

 private:
  nvidia::Card card_;
};

}  // namespace

std::string gpu_backend_name() { return "cuda"; }

std::unique_ptr<GpuDriver> make_gpu_driver() { return std::make_unique<CudaDriver>(); }

}  // namespace kapbench

// Kokkos calls these of the driver's. Defined here, they spare the program a link to libcuda, without which
// it would not even start on a node that has no GPU.
#define KAPBENCH_FORWARD(name, parameters, ...)                                                  \
  extern "C" CUresult name parameters {                                                          \
    static const auto real =                                                                     \
        reinterpret_cast<decltype(&name)>(kapbench::nvidia::find_symbol("libcuda.so.1", #name)); \
    return real != nullptr ? real(__VA_ARGS__) : CUDA_ERROR_NOT_INITIALIZED;                     \
  }
KAPBENCH_FORWARD(cuCtxGetDevice, (CUdevice * device), device)
KAPBENCH_FORWARD(cuCtxPushCurrent_v2, (CUcontext context), context)
KAPBENCH_FORWARD(cuStreamGetCtx, (CUstream stream, CUcontext* context), stream, context)

#endif
