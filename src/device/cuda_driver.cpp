#include "device/stream_driver.hpp"

#ifdef KOKKOS_ENABLE_CUDA

#include <nvml.h>

#include <array>

namespace kapbench {
namespace {

int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, gpu_space().cuda_device()));
  return value;
}

/// The management library tells what the runtime does not. Without it, that goes unreported.
class CudaDriver final : public StreamDriver {
 public:
  CudaDriver() : StreamDriver(gpu_space().cuda_stream(), attribute(cudaDevAttrClockRate)) {
    std::array<char, NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE> bus{};
    check(cudaDeviceGetPCIBusId(bus.data(), bus.size(), gpu_space().cuda_device()));
    if (nvmlInit() == NVML_SUCCESS) nvmlDeviceGetHandleByPciBusId(bus.data(), &card_);
  }

  ~CudaDriver() override { nvmlShutdown(); }

  DeviceFacts facts() override {
    const cudaDeviceProp& device = gpu_space().cuda_device_prop();
    DeviceFacts facts;
    facts.name = device.name;
    facts.architecture = "sm" + std::to_string(10 * device.major + device.minor);
    facts.identifier = uuid(device);
    facts.driver = driver_version();
    facts.timer = "device events";
    facts.compute_units = device.multiProcessorCount;
    facts.threads_per_unit = device.maxThreadsPerMultiProcessor;
    facts.warp_size = device.warpSize;
    facts.line_bytes = 128;
    facts.memory_bytes = static_cast<Index>(device.totalGlobalMem);
    // L1 and scratch share one array, and the driver tells only how much of it scratch can take.
    facts.caches = {{"L1", static_cast<Index>(device.sharedMemPerMultiprocessor), device.multiProcessorCount},
                    {"L2", device.l2CacheSize, 1}};
    constexpr double transfers_per_cycle = 2;
    facts.peak_bytes_per_second = transfers_per_cycle * 1e3 * attribute(cudaDevAttrMemoryClockRate) *
                                  attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
    return facts;
  }

  bool throttled() override {
    constexpr auto heat_or_power = nvmlClocksThrottleReasonSwPowerCap | nvmlClocksThrottleReasonHwSlowdown |
                                   nvmlClocksThrottleReasonSwThermalSlowdown;
    unsigned long long reasons = 0;
    return card_ != nullptr && nvmlDeviceGetCurrentClocksThrottleReasons(card_, &reasons) == NVML_SUCCESS &&
           (reasons & heat_or_power) != 0;
  }

  std::vector<std::string> warnings() override {
    // Given no room for the list, the call counts its entries.
    unsigned processes = 0;
    if (card_ != nullptr) nvmlDeviceGetComputeRunningProcesses(card_, &processes, nullptr);
    if (processes <= 1) return {};
    return {"another process is using the GPU (" + std::to_string(processes) +
            " in all), which disturbs the timings"};
  }

 private:
  static std::string uuid(const cudaDeviceProp& device) {
    std::string text = "GPU";
    for (int position = 0; position < 16; ++position) {
      if (position == 0 || (position >= 4 && position <= 10 && position % 2 == 0)) text += '-';
      const auto byte = static_cast<unsigned char>(device.uuid.bytes[position]);
      text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    return text;
  }

  static std::string driver_version() {
    std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> version{};
    nvmlSystemGetDriverVersion(version.data(), version.size());
    int cuda = 0;
    check(cudaDriverGetVersion(&cuda));
    return std::string(version.data()) + " (CUDA " + std::to_string(cuda / 1000) + "." +
           std::to_string(cuda % 1000 / 10) + ")";
  }

  nvmlDevice_t card_ = nullptr;
};

}  // namespace

std::string gpu_backend_name() { return "cuda"; }

std::unique_ptr<GpuDriver> make_gpu_driver() { return std::make_unique<CudaDriver>(); }

}  // namespace kapbench

#endif
