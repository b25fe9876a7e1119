#include "results/judge/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "results/judge/labels.hpp"
#include "results/judge/ratio.hpp"
#include "results/judge/wording.hpp"

namespace kapbench::results {
namespace {

using Judgements = std::vector<const Judgement*>;
using Side = const CaseResult* Judgement::*;

/// "chunked" needs no "layout" before it, but "full" and "16" need their parameter's name.
bool speaks_for_itself(const experiment::Value& value) {
  static const std::set<std::string> vague{"auto", "full",  "yes",  "no",  "on",   "off",
                                           "true", "false", "none", "all", "same", "default"};
  const std::string* text = std::get_if<std::string>(&value);
  return text != nullptr && !text->empty() && std::isalpha(static_cast<unsigned char>(text->front())) != 0 &&
         text->find(' ') == std::string::npos && !vague.contains(*text);
}

/// Whether the parameter's values speak for themselves on all sides of the claim, which are to be named
/// alike.
bool needs_no_name(const experiment::Experiment& experiment, const experiment::Claim& claim,
                   const std::string& parameter) {
  const auto is_clear = [&](const experiment::Value& value) {
    const std::string* name = experiment::name_of(experiment.names, parameter, value);
    return name != nullptr || speaks_for_itself(value);
  };
  for (const experiment::Selector* selector : {&claim.subject, &claim.reference, &claim.minus}) {
    const experiment::Axis* axis = experiment::find_axis(*selector, parameter);
    if (axis != nullptr && !std::ranges::all_of(axis->values, is_clear)) return false;
  }
  return true;
}

/// "chunked", "ring with batch 32", "stride 2 or 4".
std::string side_name(const Sweep& sweep, const experiment::Claim& claim, const Judgements& judgements,
                      Side side) {
  const experiment::Selector& selector = side == &Judgement::subject     ? claim.subject
                                         : side == &Judgement::reference ? claim.reference
                                                                         : claim.minus;
  std::string head;
  std::vector<std::string> details;
  for (const experiment::Axis& axis : selector) {
    std::vector<std::string> labels;
    std::vector<experiment::Value> values;
    std::set<experiment::Value> seen;
    for (const Judgement* judgement : judgements) {
      const experiment::Value* value = (judgement->*side)->params.find(axis.name);
      if (value == nullptr || !seen.insert(*value).second) continue;
      values.push_back(*value);
      labels.push_back(value_label(sweep, axis.name, *value));
    }
    if (labels.empty()) continue;
    if (head.empty() && needs_no_name(*sweep.experiment, claim, axis.name)) {
      head = listed(labels, "or", 4);
    } else {
      details.push_back(values_phrase(sweep, axis.name, values, 4));
    }
  }
  if (head.empty() && details.empty()) return (judgements.front()->*side)->name;
  if (head.empty()) {
    head = details.front();
    details.erase(details.begin());
  }
  return details.empty() ? head : head + " with " + listed(details);
}

/// The least and the most of some values.
struct Bounds {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

std::string added_time(const Judgements& judgements, Side side) {
  Bounds span;
  for (const Judgement* judgement : judgements) {
    span.add((judgement->*side)->median_seconds.value - judgement->minus->median_seconds.value);
  }
  const auto between = [](double low, double high) {
    return from_to(format_seconds(low), format_seconds(high));
  };
  if (span.low >= 0) return "adds " + between(span.low, span.high);
  if (span.high <= 0) return "saves " + between(-span.high, -span.low);
  return "adds at most " + format_seconds(span.high);
}

/// The ratios of some judgements that have one verdict.
struct Ratios {
  explicit Ratios(const Judgements& judgements) : verdict(judgements.front()->verdict) {
    for (const Judgement* judgement : judgements) {
      const std::optional<Estimate> ratio = judgement->bounded_ratio();
      bounded &= ratio.has_value();
      if (!ratio) continue;
      spread = std::max(spread, ratio->spread());
      const bool as_interval = verdict == Verdict::undecided || ratio->spread() > wide_spread;
      span.add(as_interval ? ratio->low : ratio->value);
      span.add(as_interval ? ratio->high : ratio->value);
    }
  }

  Verdict verdict;
  Bounds span;
  double spread = 0;  ///< the largest
  bool bounded = true;
};

/// "a factor of 1.5 or more", "2% faster or more".
std::string claimed_effect(const experiment::Claim& claim) {
  if (claim.relation == experiment::Relation::same && claim.by == 1) {
    return fmt::format("a difference of {:g}% at most", 100 * claim.within.value_or(0));
  }
  const ClaimedRange range = claimed_range(claim);
  if (claim.within) return fmt::format("a factor of {:.3g} to {:.3g}", range.low, range.high);
  if (claim.by <= 1 || claim.by >= 1.5) return fmt::format("a factor of {:g} or more", claim.by);
  return fmt::format("{:g}% {} or more", 100 * (claim.by - 1),
                     claim.relation == experiment::Relation::slower ? "slower" : "faster");
}

/// Why the numbers lead to the verdict, where that is not plain from them.
std::string reason(const experiment::Claim& claim, const Ratios& ratios) {
  if (ratios.verdict == Verdict::holds) return {};
  if (ratios.verdict == Verdict::undecided) {
    if (!ratios.bounded || ratios.spread > wide_spread) return "; too noisy to tell";
    return "; too close to the claim, " + claimed_effect(claim);
  }
  const bool is_reversed = ratios.bounded && ratios.span.high < 1 && claim.by > 1;
  return is_reversed ? "" : "; the claim is " + claimed_effect(claim);
}

std::string speed_of(const experiment::Claim& claim, double low, double high) {
  return claim.relation == experiment::Relation::slower ? speed_phrase(1 / high, 1 / low)
                                                        : speed_phrase(low, high);
}

/// Two settings with clearly different ratios, such as one team and a full device, deserve a number each.
bool is_distinct_pair(const experiment::Claim& claim, const Judgements& judgements, const Ratios& ratios) {
  const auto is_plain = [&](const Judgement* judgement) {
    const experiment::Params& setting = judgement->setting;
    return setting.end() - setting.begin() == 1 &&
           experiment::find_axis(claim.subject, setting.begin()->first) == nullptr &&
           experiment::find_axis(claim.reference, setting.begin()->first) == nullptr;
  };
  return judgements.size() == 2 && claim.minus.empty() && ratios.bounded && ratios.spread <= wide_spread &&
         ratios.verdict != Verdict::undecided && ratios.span.high > ratios.span.low * clear_difference &&
         std::ranges::all_of(judgements, is_plain);
}

/// "3.77 with one block, 1.10 with a full GPU": where a range has its ends, if they clearly differ.
std::string ends_of(const Sweep& sweep, const experiment::Claim& claim, const Judgements& judgements) {
  if (!claim.minus.empty() ||
      !std::ranges::all_of(judgements, [](auto* one) { return one->bounded_ratio().has_value(); }))
    return {};
  const auto speed = [&](const Judgement* one) {
    const Estimate found = one->ratio.value_or(Estimate{});
    return claim.relation == experiment::Relation::slower ? inverse(found) : found;
  };
  const auto [slowest, fastest] =
      std::ranges::minmax(judgements, {}, [&](const Judgement* one) { return speed(one).value; });
  const Estimate low = speed(slowest);
  const Estimate high = speed(fastest);
  if (high.value <= low.value * clear_difference || high.low <= low.high) return {};
  const std::set<std::string> varying = varying_in(transformed(judgements, &Judgement::setting));
  const auto describe = [&](const Judgement* one) {
    return (speed(one).spread() > wide_spread ? "about " : "") +
           speed_within(speed(one).value, low.value, high.value) + " with " +
           setting_label(sweep, one->setting, varying);
  };
  const char* const separator = varying.size() > 1 ? "; " : ", ";
  // The ends come in the order of the range, which starts with the smaller factor.
  return high.value <= 1 ? describe(fastest) + separator + describe(slowest)
                         : describe(slowest) + separator + describe(fastest);
}

/// Why a claim fails though its subject does win, or lose, as claimed.
std::string shortfall_of(const experiment::Claim& claim, const Judgements& judgements) {
  const auto falls_short = [](const Judgement* one) {
    return one->verdict == Verdict::fails && one->ratio && one->ratio->value >= 1 + imperceptible;
  };
  if (claim.relation == experiment::Relation::same || std::ranges::none_of(judgements, falls_short))
    return {};
  if (claim.within) return "the claim is " + claimed_effect(claim);
  return claim.by >= 1.5 ? fmt::format("less than the factor of {:g} that would count", claim.by)
                         : fmt::format("less than the {:g}% that would count", 100 * (claim.by - 1));
}

/// A kernel that does less than it should wins any race.
std::string doubt_about_output(const Judgements& judgements) {
  const auto is_unverified = [](const Judgement* one) {
    return has_mark(*one->subject, "unverified") || has_mark(*one->reference, "unverified");
  };
  return std::ranges::any_of(judgements, is_unverified) ? "the output is unverified" : "";
}

std::string describe_ratios(const Sweep& sweep, const experiment::Claim& claim,
                            const Judgements& judgements) {
  const Ratios ratios(judgements);
  const auto [low, high] = ratios.span;
  const std::string subject = side_name(sweep, claim, judgements, &Judgement::subject);
  const std::string reference = side_name(sweep, claim, judgements, &Judgement::reference);
  if (is_distinct_pair(claim, judgements, ratios)) {
    const auto speed = [&](const Judgement* one) {
      return speed_of(claim, one->ratio->value, one->ratio->value);
    };
    const std::string second = speed(judgements[1]);
    return fmt::format("{} is {} {} with {}, and {} with {}{}", subject, speed(judgements[0]), reference,
                       setting_label(sweep, judgements[0]->setting), second.substr(0, second.rfind(' ')),
                       setting_label(sweep, judgements[1]->setting), reason(claim, ratios));
  }
  std::string text;
  if (!claim.minus.empty()) {
    text = fmt::format("against {}, {} {} and {} {}", side_name(sweep, claim, judgements, &Judgement::minus),
                       subject, added_time(judgements, &Judgement::subject), reference,
                       added_time(judgements, &Judgement::reference));
    if (ratios.bounded) text += ", a factor of " + from_to(format_number(low), format_number(high));
  } else if (ratios.bounded) {
    text = fmt::format("{} is {} {}", subject, speed_of(claim, low, high), reference);
  } else {
    text = fmt::format("{} or {} is too short for the timer", subject, reference);
  }
  if (judgements.size() > 1) {
    const std::string ends = ends_of(sweep, claim, judgements);
    text += " (" + counted(judgements.size(), "setting") + (ends.empty() ? "" : ": " + ends) + ")";
  } else if (ratios.bounded && low == high && ratios.spread >= imperceptible) {
    text += " (±" + format_percent(ratios.spread) + ")";
  }
  return text + reason(claim, ratios);
}

}  // namespace

std::pair<std::string, std::string> names_of_sides(const Sweep& sweep, const experiment::Claim& claim,
                                                   const Judgement& judgement) {
  return {side_name(sweep, claim, {&judgement}, &Judgement::subject),
          side_name(sweep, claim, {&judgement}, &Judgement::reference)};
}

Speed speed_in(const Sweep& sweep, const experiment::Claim& claim, Judgements judgements) {
  std::erase_if(judgements,
                [](const Judgement* one) { return !one->obstacle.empty() || !one->bounded_ratio(); });
  if (judgements.empty()) return {};
  Bounds values;
  Bounds shown;
  for (const Judgement* judgement : judgements) {
    const Estimate found = judgement->bounded_ratio().value_or(Estimate{});
    values.add(found.value);
    shown.add(found.spread() > wide_spread ? found.low : found.value);
    shown.add(found.spread() > wide_spread ? found.high : found.value);
  }
  std::string sides = side_name(sweep, claim, judgements, &Judgement::subject) + " against " +
                      side_name(sweep, claim, judgements, &Judgement::reference);
  if (!claim.minus.empty()) sides += ", each less " + side_name(sweep, claim, judgements, &Judgement::minus);
  const experiment::Selector conditions =
      without_axes_of(conditions_of(sweep, claim, judgements, false), claim.subject);
  if (!conditions.empty()) sides += ", " + with_phrase(sweep, conditions);
  return {speed_of(claim, shown.low, shown.high),
          std::max(values.high, 1 / values.low),
          sides,
          ends_of(sweep, claim, judgements),
          shortfall_of(claim, judgements),
          doubt_about_output(judgements)};
}

experiment::Selector conditions_of(const Sweep& sweep, const experiment::Claim& claim,
                                   const Judgements& judgements, bool are_some) {
  experiment::Selector conditions;
  for (const std::string& name : sweep.swept) {
    const experiment::Axis* subject = experiment::find_axis(claim.subject, name);
    const experiment::Axis* reference = experiment::find_axis(claim.reference, name);
    const bool is_on_both_sides =
        subject != nullptr && reference != nullptr && *subject == *reference && subject->values.size() == 1;
    if ((subject != nullptr || reference != nullptr) && !is_on_both_sides) continue;
    std::set<experiment::Value> values;
    for (const Judgement* judgement : judgements) {
      for (const CaseResult* side : {judgement->subject, judgement->reference}) {
        if (const experiment::Value* value = side->params.find(name)) values.insert(*value);
      }
    }
    const bool is_narrowed = is_on_both_sides || experiment::find_axis(claim.where, name) != nullptr;
    if (is_narrowed ? !values.empty() : are_some && values.size() == 1)
      conditions.push_back({name, {values.begin(), values.end()}});
  }
  return conditions;
}

std::string describe_finding(const Sweep& sweep, const experiment::Claim& claim,
                             const Judgements& judgements) {
  Judgements measured;
  std::vector<std::string> obstacles;
  std::set<std::string> seen;
  for (const Judgement* judgement : judgements) {
    if (judgement->obstacle.empty()) {
      measured.push_back(judgement);
    } else if (seen.insert(judgement->obstacle).second) {
      obstacles.push_back(judgement->obstacle);
    }
  }
  if (judgements.front()->verdict == Verdict::not_applicable) return join(obstacles, "; ");
  std::vector<std::string> parts;
  if (!measured.empty()) parts.push_back(describe_ratios(sweep, claim, measured));
  if (const std::string lack = doubt_about_output(measured); !lack.empty()) parts.back() += ", but " + lack;
  if (!obstacles.empty()) parts.push_back(obstacles.front());
  if (obstacles.size() > 1)
    parts.back() += ", and " + counted(obstacles.size() - 1, "more case") + " cannot be used";
  return join(parts, "; ");
}

}  // namespace kapbench::results
