#pragma once

#include <functional>

#include "core/arithmetic.hpp"

namespace kapbench {

/// The CPUs that this process was started with.
int usable_cpus();

/// Calls `work` for each number below `count`, on threads that may use all those CPUs, though measuring has
/// bound the caller to one. After an exception no more is started, and that of the lowest number is thrown.
/// `while_waiting` is called on the caller's thread a few times a second; what it throws ends the work too.
void in_parallel(Index count, const std::function<void(Index)>& work,
                 const std::function<void()>& while_waiting = {});

}  // namespace kapbench
