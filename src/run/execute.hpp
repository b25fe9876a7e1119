#pragma once

#include <vector>

#include "run/device_run.hpp"
#include "run/forecast.hpp"
#include "run/plan.hpp"

namespace kapbench {

/// Measures and saves those of the shard's cases that the device has no result for. With `profile` each is
/// launched once, and nothing else is. Throws Stopped, DeviceLost and OutputError.
void execute(DeviceRun& run, const Plan& plan, const std::vector<Forecast>& forecasts, bool profile);

}  // namespace kapbench
