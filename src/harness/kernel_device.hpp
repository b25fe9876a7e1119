#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "compile/compiled_kernel.hpp"
#include "kernel/launch.hpp"

namespace kapbench {

/// A user's kernel on a device, for one launch's shape and arguments.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  /// What the driver tells of "registers", "local_bytes", "static_shared_bytes", "dynamic_shared_bytes",
  /// "blocks_per_multiprocessor" and "occupancy" (a fraction).
  virtual std::map<std::string, double> resources() const = 0;
  /// Of one of the signature's variables.
  virtual void* address_of(const std::string& variable) = 0;
  /// Whether the kernel takes this array of the launch with its first index contiguous, as a GPU's Views do.
  virtual bool is_column_major(std::size_t /*array*/) const { return false; }
  /// One address for each of the launch's arrays.
  virtual void use_arrays(std::span<void* const> addresses) = 0;
  /// Queues one launch, so that the backend's timer covers all of its work, on whichever stream.
  virtual void launch() = 0;
};

/// What a user's kernel needs of a backend. Copies come after all that is queued, and are done on return.
class KernelDevice {
 public:
  virtual ~KernelDevice() = default;

  /// Why it cannot run such a file, or empty.
  virtual std::string refusal(kernel::Language language) const = 0;
  /// Throws BadParameter ("block", "grid", "shared_bytes") for a launch that cannot work here. `launch`
  /// outlives the result. Kernels carry `label` for profilers where they can.
  virtual std::unique_ptr<LoadedKernel> load(const compile::CompiledKernel& compiled,
                                             const kernel::Launch& launch, const std::string& label) = 0;

  /// On a boundary of 512 bytes. Throws Unsupported if there is too little.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* memory, Index bytes) noexcept = 0;
  virtual void copy_to_host(void* to, const void* from, Index bytes) = 0;
  virtual void copy_from_host(void* to, const void* from, Index bytes) = 0;
  virtual void copy(void* to, const void* from, Index bytes) = 0;
  /// A hash of the bytes and their order, at the speed of the memory. Any address and size will do, and equal
  /// bytes give equal hashes wherever they lie.
  virtual std::uint64_t fingerprint(const void* memory, Index bytes) = 0;
};

}  // namespace kapbench
