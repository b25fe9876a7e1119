#pragma once

#include <filesystem>
#include <mutex>

#include "kernel/sass/listing.hpp"

namespace kapbench::kernel {

/// Reads the machine code of the cache's cubins, by way of NVIDIA's nvdisasm. A listing is made once, and
/// kept beside its cubin. Several threads may use it.
class Disassembler {
 public:
  /// `nvcc` has made the cubin. Throws sass::Unreadable.
  sass::Code read(const std::filesystem::path& cubin, const std::string& symbol,
                  const std::filesystem::path& nvcc);

 private:
  std::mutex lock_;
  // The kernels of one cubin follow each other.
  std::filesystem::path cubin_;
  std::string listing_;
};

}  // namespace kapbench::kernel
