#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "experiment/params.hpp"
#include "measure/device_facts.hpp"
#include "measure/workload.hpp"

namespace kapbench {

/// A Kokkos execution space, as the code without Kokkos sees it. Errors of the device are exceptions.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceFacts& facts() const = 0;
  /// Memory that workloads could still get.
  virtual Index available_bytes() = 0;
  /// `params` hold numbers for `full`, `auto` and relative sizes. Kernels carry `label` for profilers.
  virtual std::unique_ptr<Workload> make_workload(const std::string& pattern, const Params& params,
                                                  const std::string& label) = 0;

  /// Seconds for `launches` launches in a row, at most `max_batch`. Waits for them.
  virtual double time(Workload& workload, int launches) = 0;
  static constexpr int max_batch = 256;
  virtual void wait() = 0;
  /// Evicts all data from the caches, with one buffer of twice their size that is kept for later calls.
  virtual void flush_caches() = 0;
  /// Gives back that buffer, and any memory that was kept for later workloads.
  virtual void release_kept_memory() noexcept = 0;

  /// Whether heat, power or a quota has held the device back since the last call.
  virtual bool throttled() = 0;
  /// False after a fault that leaves the device unusable for this process.
  virtual bool healthy() = 0;
  /// What would disturb measurements now, such as another process on the GPU.
  virtual std::vector<std::string> warnings() = 0;
};

}  // namespace kapbench
