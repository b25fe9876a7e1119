#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/sheets.hpp"

namespace kapbench {

/// Only an answer can be `mixed`.
enum class Verdict { holds, fails, undecided, mixed };

std::string to_string(Verdict verdict);

/// The ratios that a claim allows. `high` is infinite if it has no margin.
struct ClaimedRange {
  double low = 0;
  double high = 0;
};

ClaimedRange claimed_range(const Claim& claim);

/// A claim at one setting.
struct Judgement {
  const CaseResult* subject = nullptr;
  const CaseResult* reference = nullptr;
  const CaseResult* minus = nullptr;
  Params setting;
  /// How many times as fast the subject is, or for `slower` as slow. With `minus` it may be unbounded.
  std::optional<Estimate> ratio;
  std::string obstacle;  ///< why there is no ratio
  Verdict verdict = Verdict::undecided;

  /// The ratio if it and its interval are positive numbers.
  std::optional<Estimate> bounded_ratio() const;
};

/// One for each setting at which the sheet has all the cases that the claim compares.
std::vector<Judgement> judge_claim(const Claim& claim, const Sheet& sheet);

/// A claim holds only if it does at every setting. If it fails at one, it fails, or is `mixed` if it holds at
/// another.
Verdict overall_verdict(const Claim& claim, const std::vector<Judgement>& judgements);

}  // namespace kapbench
