#pragma once

#include <memory>
#include <string>

#include "measure/backend.hpp"

namespace kapbench {

/// Why `needed` bytes cannot be had, or empty.
std::string memory_shortfall(Index needed, Index available);

/// A workload that is allocated, with its initial data in place.
class Allocated {
 public:
  /// Throws Unsupported, before allocating, if there is too little memory.
  Allocated(Backend& backend, std::unique_ptr<Workload> workload, bool cold);

  Workload& workload() const { return *workload_; }

  /// Verifies the one launch that has been made, and returns the extent of the check.
  /// Throws std::runtime_error for a wrong result.
  std::string verify() const;
  std::string launch_and_verify() const;

 private:
  Backend* backend_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace kapbench
