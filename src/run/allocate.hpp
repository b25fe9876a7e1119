#pragma once

#include <string>

#include "measure/backend.hpp"

namespace kapbench {

/// Why `needed` bytes cannot be had, or empty.
std::string memory_shortfall(Index needed, Index available);

/// For as long as this lives, the workload has its memory, which starts with the initial data.
class Allocated {
 public:
  /// Throws Unsupported, before allocating, if there is too little memory.
  Allocated(Backend& backend, Workload& workload, bool cold);
  ~Allocated() { workload_.release(); }
  Allocated(const Allocated&) = delete;
  Allocated& operator=(const Allocated&) = delete;

  /// Verifies the one launch that has been made. Throws std::runtime_error for a wrong result.
  Verification verify() const;
  Verification launch_and_verify() const;

 private:
  Backend& backend_;
  Workload& workload_;
};

}  // namespace kapbench
