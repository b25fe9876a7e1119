#pragma once

#include <string>
#include <vector>

#include "results/judge/verdicts.hpp"

namespace kapbench::results {

/// What judgements of one claim and one verdict found: "chunked is 3.71 times as fast as coalesced (±0.8%)".
std::string describe_finding(const Sweep& sweep, const experiment::Claim& claim,
                             const std::vector<const Judgement*>& judgements);

/// The subject's name and the reference's: "chunked" and "coalesced".
std::pair<std::string, std::string> names_of_sides(const Sweep& sweep, const experiment::Claim& claim,
                                                   const Judgement& judgement);

/// How the subjects of some judgements fare against their references.
struct Speed {
  std::string phrase;     ///< "3.71 times as fast as"; empty if there is no ratio to trust
  double factor = 1;      ///< the largest, whichever side is the faster
  std::string sides;      ///< "chunked against coalesced"
  std::string ends;       ///< "1.10 with a full GPU, 3.77 with one block", if the phrase is a wide range
  std::string shortfall;  ///< "less than the 10% that would count", if that is why the claim fails
  std::string doubt;      ///< "the output is unverified"
};

Speed speed_in(const Sweep& sweep, const experiment::Claim& claim, std::vector<const Judgement*> judgements);

/// The values of swept parameters to which the claim confines both its sides. If the judgements `are_some` of
/// those that it has, also the values that they all share.
experiment::Selector conditions_of(const Sweep& sweep, const experiment::Claim& claim,
                                   const std::vector<const Judgement*>& judgements, bool are_some);

}  // namespace kapbench::results
