#pragma once

#include "run/options.hpp"
#include "run/plan.hpp"
#include "run/stop_rule.hpp"

namespace kapbench {

/// A worker's whole life: it opens the backends, learns how far the run has come, and measures the rest. All
/// that happens, errors too, goes over the line.
void work(Line& line, const Plan& plan, const RunOptions& options, const Machine& machine,
          const StopRule& stop_rule);

}  // namespace kapbench
