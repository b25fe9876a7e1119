#pragma once

#include <string>
#include <vector>

#include "results/judge/verdicts.hpp"

namespace kapbench {

/// What judgements of one claim and one verdict found: "chunked is 3.71 times as fast as coalesced (±0.8%)".
std::string describe_finding(const Sheet& sheet, const Claim& claim,
                             const std::vector<const Judgement*>& judgements);

/// How the subjects of some judgements fare against their references.
struct Speed {
  std::string phrase;  ///< "3.71 times as fast as"; empty if there is no ratio to trust
  double factor = 1;   ///< the largest, whichever side is the faster
  std::string sides;   ///< "chunked against coalesced"
};

Speed speed_in(const Sheet& sheet, const Claim& claim, std::vector<const Judgement*> judgements);

}  // namespace kapbench
