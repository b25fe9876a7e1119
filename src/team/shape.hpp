#pragma once

#include "core/arithmetic.hpp"

namespace kapbench {

/// The geometry of a launch.
struct Shape {
  Index teams = 1;
  int team_size = 1;  ///< logical threads, the same on every backend
  Index scratch_bytes = 0;

  Index threads() const { return checked_product({teams, team_size}); }
};

}  // namespace kapbench
