#include "results/verdicts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "experiment/cases.hpp"
#include "results/ratio.hpp"

namespace kapbench {
namespace {

std::string find_obstacle(const Judgement& judgement) {
  for (const CaseResult* side : {judgement.subject, judgement.reference, judgement.minus}) {
    if (side == nullptr) continue;
    if (side->status == Status::failed) return side->name + " failed";
    if (side->status == Status::skipped) return side->name + " was skipped";
    if (side->samples_seconds.size() < fewest_samples_to_judge) return side->name + " has too few samples";
  }
  return {};
}

Verdict decide(const Estimate& ratio, const ClaimedRange& claimed) {
  if (ratio.low >= claimed.low && ratio.high <= claimed.high) return Verdict::holds;
  if (ratio.high < claimed.low || ratio.low > claimed.high) return Verdict::fails;
  return Verdict::undecided;
}

}  // namespace

std::string to_string(Verdict verdict) {
  constexpr std::array names{"holds", "fails", "undecided", "mixed"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::optional<Estimate> Judgement::bounded_ratio() const {
  return ratio && ratio->low > 0 && std::isfinite(ratio->high) ? ratio : std::nullopt;
}

ClaimedRange claimed_range(const Claim& claim) {
  if (!claim.within) return {claim.by, std::numeric_limits<double>::infinity()};
  // The margin is a factor, so that it makes no difference which side is named first.
  return {claim.by / (1 + *claim.within), claim.by * (1 + *claim.within)};
}

std::vector<Judgement> judge_claim(const Claim& claim, const Sheet& sheet) {
  std::vector<Judgement> judgements;
  for (Comparison& pair : pair_cases(claim, sheet.swept, sheet.params())) {
    Judgement& judgement = judgements.emplace_back();
    judgement.subject = sheet.rows[pair.subject].result;
    judgement.reference = sheet.rows[pair.reference].result;
    if (pair.minus) judgement.minus = sheet.rows[*pair.minus].result;
    judgement.setting = std::move(pair.setting);
    judgement.obstacle = find_obstacle(judgement);
    if (!judgement.obstacle.empty()) continue;
    const Estimate faster = speedup(*judgement.subject, *judgement.reference, claim.metric, judgement.minus);
    judgement.ratio = claim.relation == Relation::slower ? inverse(faster) : faster;
    judgement.verdict = decide(*judgement.ratio, claimed_range(claim));
  }
  return judgements;
}

Verdict overall_verdict(const Claim& claim, const std::vector<Judgement>& judgements) {
  const auto any = [&](Verdict verdict) {
    return std::any_of(judgements.begin(), judgements.end(),
                       [&](const Judgement& judgement) { return judgement.verdict == verdict; });
  };
  if (any(Verdict::fails)) return any(Verdict::holds) ? Verdict::mixed : Verdict::fails;
  const bool lacks_some = std::ssize(judgements) < std::max<Index>(claim.settings, 1);
  return lacks_some || any(Verdict::undecided) ? Verdict::undecided : Verdict::holds;
}

}  // namespace kapbench
