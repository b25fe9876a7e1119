#pragma once

#include "results/analysis.hpp"
#include "results/summary.hpp"

namespace kapbench {

/// The fleet's medians and verdicts, and then the members that are slow, failed or were disturbed.
void print_fleet(Document& document, const Analysis& analysis, const Fleet& fleet,
                 const SummaryOptions& options);

Text verdict_tag(Verdict verdict);

}  // namespace kapbench
