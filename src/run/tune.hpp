#pragma once

#include "measure/supervisor.hpp"
#include "run/plan.hpp"
#include "run/resolve.hpp"

namespace kapbench {

/// How many variants `tune` times at most; 0 if nothing is `auto`.
Index count_trials(const PatternDeclaration& pattern, const Params& asked);

MeasureSettings trial_settings(const MeasureSettings& settings);

/// Searches the `auto` parameters one after the other. A candidate wins only if it is clearly faster than the
/// best so far. The winner comes back unallocated, so that luck in the search does not reach the result.
/// Throws what `first_variant` or a failed launch throws.
Variant tune(Backend& backend, Supervisor& supervisor, const PatternDeclaration& pattern,
             const PlannedCase& planned, const MeasureSettings& settings);

}  // namespace kapbench
