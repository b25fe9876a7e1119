#pragma once

#include "run/device_run.hpp"
#include "run/plan.hpp"
#include "run/resolve.hpp"

namespace kapbench {

/// How many variants `tune` times at most; 0 if nothing is `auto`.
Index count_trials(const PatternDeclaration& pattern, const Params& asked);

MeasureSettings trial_settings(const MeasureSettings& settings);

/// Searches the `auto` parameters one after the other, from the prepared `best`, and leaves the winner there.
/// A candidate wins only if it is clearly faster. The winner is measured afresh, so that luck in the search
/// does not reach the result. Throws what a failed launch throws.
void tune(DeviceRun& run, const PatternDeclaration& pattern, const PlannedCase& planned,
          const MeasureSettings& settings, Variant& best);

}  // namespace kapbench
