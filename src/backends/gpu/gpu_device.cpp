#include "backends/gpu/gpu_device.hpp"

#include "backends/gpu/device_claim.hpp"
#include "backends/gpu/gpu_driver.hpp"
#include "backends/gpu/gpu_watch.hpp"
#include "core/diagnostic.hpp"
#include "core/text.hpp"

#ifdef KAPBENCH_GPU

namespace kapbench {
namespace {

class GpuDevice final : public Device {
  using Memory = GpuSpace::memory_space;
  static constexpr Index alignment = 512;

 public:
  GpuDevice(const DeviceRequest& request, const GpuChoice& choice) {
    facts_.backend = gpu_backend_name();
    facts_.is_gpu = true;
    facts_.scratch_bytes = GpuPolicy::scratch_size_max(0) - GpuTeam::scratch_alignment;
    if (!request.measures) return;
    const bool taken = claim_.emplace(facts_.identifier).contested().value_or(false);
    if (choice.none_left || (choice.needs_own && taken)) {
      throw InputError("local rank " + std::to_string(request.local_rank) + " would share GPU " +
                       std::to_string(choice.gpu) +
                       " with another kapbench, which spoils the times of both. Start at most one rank for "
                       "each GPU, or name the GPU with --device");
    }
  }

  ~GpuDevice() override { release_kept_memory(); }

  const DeviceFacts& facts() const override { return facts_; }

  double time(Workload& workload, int launches) override {
    return driver_->time(launches, [&] {
      for (int launch = 0; launch < launches; ++launch) workload.launch();
    });
  }

  void copy_to_host(void* to, const void* from, Index bytes) override {
    copy<Kokkos::HostSpace, Memory>(to, from, bytes);
  }
  void copy_from_host(void* to, const void* from, Index bytes) override {
    copy<Memory, Kokkos::HostSpace>(to, from, bytes);
  }

  void wait() override { driver_->wait(); }
  bool throttled() override {
    return watch_.note({driver_->throttled(), claim_ ? claim_->contested() : std::optional(false)});
  }
  bool healthy() override { return driver_->healthy(); }

  std::vector<std::string> warnings() override {
    throttled();
    std::vector<std::string> found = driver_->warnings();
    for (std::string& warning : watch_.warnings(driver_->processes())) found.push_back(std::move(warning));
    return found;
  }

 private:
  template <class To, class From>
  void copy(void* to, const void* from, Index bytes) {
    wait();
    Kokkos::deep_copy(gpu_space(), Kokkos::View<char*, To>(static_cast<char*>(to), bytes),
                      Kokkos::View<const char*, From>(static_cast<const char*>(from), bytes));
    wait();
  }

  void launch_on_host(const std::string&, const Shape&, HostKernel) override {
    throw std::logic_error("a GPU has no host teams");
  }

  Index free_bytes() override { return driver_->free_bytes(); }

  void* allocate_block(Index bytes) override {
    void* allocation = nullptr;
    try {
      allocation = Kokkos::kokkos_malloc<Memory>("kapbench::array", bytes + alignment);
    } catch (const std::exception&) {
      throw Unsupported("the device refused " + format_bytes(bytes) + " of memory");
    }
    char* block =
        static_cast<char*>(allocation) + (-reinterpret_cast<std::uintptr_t>(allocation) & (alignment - 1));
    allocations_[block] = allocation;
    return block;
  }

  void release_block(void* block) noexcept override {
    // After a fault, Kokkos would abort here and the result would be lost.
    if (healthy()) Kokkos::kokkos_free<Memory>(allocations_[block]);
    allocations_.erase(block);
  }

  std::unique_ptr<GpuDriver> driver_ = make_gpu_driver();
  DeviceFacts facts_ = driver_->facts();
  std::optional<DeviceClaim> claim_;
  GpuWatch watch_;
  std::map<void*, void*> allocations_;  ///< by their aligned start
};

}  // namespace

std::unique_ptr<Device> make_gpu_device(const DeviceRequest& request, const GpuChoice& choice) {
  return std::make_unique<GpuDevice>(request, choice);
}

}  // namespace kapbench

#endif
