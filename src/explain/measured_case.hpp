#pragma once

#include <optional>

#include "measure/schedule/plan.hpp"

namespace kapbench::explain {

/// Explains a case that `run` has measured, without trying any fix. Gives nothing for one that cannot be
/// explained in full, with a time.
std::optional<results::CaseExplanation> explain_measured_case(const measure::Plan& plan,
                                                              const results::CaseResult& measured,
                                                              const device::DeviceFacts& device);

}  // namespace kapbench::explain
