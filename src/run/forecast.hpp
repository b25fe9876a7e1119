#pragma once

#include <set>
#include <string>
#include <vector>

#include "measure/backend.hpp"
#include "run/plan.hpp"

namespace kapbench {

/// What is known of a case on a device before anything is allocated.
struct Forecast {
  Index memory_bytes = 0;
  double most_seconds = 0;               ///< unless it runs slower than docs/running.md assumes
  std::vector<std::string> levels = {};  ///< whose ceilings it needs
  std::string skip_reason = {};          ///< if the device cannot run it
};

/// One for each case of the plan, in all shards, so that every shard refuses the same input. Parameters that
/// no device could run are added to `errors`.
std::vector<Forecast> forecast_cases(const Plan& plan, const Catalog& catalog, Backend& backend,
                                     std::vector<Diagnostic>& errors);

/// The longest that measuring the levels' ceilings and the cost of a launch takes.
double most_probe_seconds(const std::set<std::string>& levels, const DeviceFacts& facts);

}  // namespace kapbench
