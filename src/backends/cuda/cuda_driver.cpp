#include "backends/gpu/stream_driver.hpp"

#ifdef KOKKOS_ENABLE_CUDA

#include <cuda.h>
#include <nvml.h>

#include <array>

namespace kapbench {
namespace {

int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, gpu_space().cuda_device()));
  return value;
}

// The names with "throttle" are all that CUDA has before 12.2, and are gone from CUDA 14.
#ifdef nvmlClocksEventReasonSwPowerCap
constexpr auto capped_by_driver = nvmlClocksEventReasonSwPowerCap | nvmlClocksEventReasonSwThermalSlowdown;
constexpr auto read_clock_reasons = nvmlDeviceGetCurrentClocksEventReasons;
#else
constexpr auto capped_by_driver =
    nvmlClocksThrottleReasonSwPowerCap | nvmlClocksThrottleReasonSwThermalSlowdown;
constexpr auto read_clock_reasons = nvmlDeviceGetCurrentClocksThrottleReasons;
#endif

/// The management library tells what the runtime does not.
class CudaDriver final : public StreamDriver {
 public:
  CudaDriver() : StreamDriver(gpu_space().cuda_stream(), attribute(cudaDevAttrClockRate)) {
    std::array<char, NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE> bus{};
    check(cudaDeviceGetPCIBusId(bus.data(), bus.size(), gpu_space().cuda_device()));
    if (nvmlInit() != NVML_SUCCESS) return;
    if (nvmlDeviceGetHandleByPciBusId(bus.data(), &card_) != NVML_SUCCESS) card_ = nullptr;
    if (nvmlDeviceGetHandleByUUID(("MIG" + uuid()).c_str(), &partition_) != NVML_SUCCESS ||
        partition_ == card_) {
      partition_ = nullptr;
    }
  }

  ~CudaDriver() override { nvmlShutdown(); }

  DeviceFacts facts() override {
    const cudaDeviceProp& device = gpu_space().cuda_device_prop();
    DeviceFacts facts;
    facts.name = device.name;
    facts.architecture = "sm" + std::to_string(10 * device.major + device.minor);
    facts.identifier = (partition_ != nullptr ? "MIG" : "GPU") + uuid();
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

  std::optional<bool> throttled() override {
    unsigned long long reasons = 0;
    if (card_ == nullptr || read_clock_reasons(card_, &reasons) != NVML_SUCCESS) return std::nullopt;
    return (reasons & (capped_by_driver | nvmlClocksThrottleReasonHwSlowdown)) != 0;
  }

  std::optional<int> processes() override {
    if (card_ == nullptr) return std::nullopt;
    // Given no room for the list, the call counts its entries.
    unsigned count = 0;
    const nvmlReturn_t status =
        nvmlDeviceGetComputeRunningProcesses(partition_ != nullptr ? partition_ : card_, &count, nullptr);
    if (status != NVML_SUCCESS && status != NVML_ERROR_INSUFFICIENT_SIZE) return std::nullopt;
    return static_cast<int>(count);
  }

 private:
  /// With a dash before it. Only this call is sure to give a MIG partition's own, and not its card's.
  static std::string uuid() {
    CUdevice device = 0;
    CUuuid id{};
    if (cuDeviceGet(&device, gpu_space().cuda_device()) != CUDA_SUCCESS ||
        cuDeviceGetUuid_v2(&id, device) != CUDA_SUCCESS) {
      throw std::runtime_error("the driver does not tell the GPU's UUID");
    }
    std::string text;
    for (int position = 0; position < 16; ++position) {
      if (position == 0 || (position >= 4 && position <= 10 && position % 2 == 0)) text += '-';
      const auto byte = static_cast<unsigned char>(id.bytes[position]);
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
  nvmlDevice_t partition_ = nullptr;  ///< with MIG
};

}  // namespace

std::string gpu_backend_name() { return "cuda"; }

std::unique_ptr<GpuDriver> make_gpu_driver() { return std::make_unique<CudaDriver>(); }

}  // namespace kapbench

#endif
