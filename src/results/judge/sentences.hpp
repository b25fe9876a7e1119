#pragma once

#include <string>
#include <vector>

#include "results/judge/verdicts.hpp"

namespace kapbench {

/// "teams full, in_flight 16".
std::string setting_label(const Experiment& experiment, const Params& setting);

/// What judgements of one claim and one verdict found: "chunked is 3.71 times as fast as coalesced (±0.8%)".
std::string describe_finding(const Experiment& experiment, const Claim& claim,
                             const std::vector<const Judgement*>& judgements);

}  // namespace kapbench
