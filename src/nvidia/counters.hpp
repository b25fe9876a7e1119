#pragma once

#include "measure/backend.hpp"

namespace kapbench::nvidia {

/// As Backend::count, in the current context, which is on `gpu`.
Counters count_launch(int gpu, Workload& workload, const std::function<void()>& before_each);

}  // namespace kapbench::nvidia
