#pragma once

#include "measure/control/run_context.hpp"

namespace kapbench::measure {

/// Adds `explain`'s account to the kernels that the claims' answers need it for, if the options have a way to
/// get one. That is done in a process of its own and for a limited time, so whatever goes wrong there only
/// leaves an answer without its reason.
void explain_compared_cases(const RunContext& run, ResultStore& store);

}  // namespace kapbench::measure
