#pragma once

#include <vector>

#include "results/result.hpp"

namespace kapbench {

// A median's interval holds only for the run that it comes from. Another run has other clocks, addresses and
// neighbours, and these functions allow for that.

/// How much cases move between two runs for no reason, as a standard deviation. `changes` are the logarithms
/// of the cases' ratios. It looks at the quarter of them that lie closest together, so real changes do not
/// inflate it while that many cases share one fate. 0 if there are too few to tell.
double estimate_drift(std::vector<double> changes);

/// How many times as fast `now` is as `base`, with an interval for cases of different runs. Both are ok.
Estimate speedup_between_runs(const CaseResult& now, const CaseResult& base, double drift);

}  // namespace kapbench
