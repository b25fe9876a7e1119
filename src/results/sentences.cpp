#include "results/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "results/ratio.hpp"
#include "results/wording.hpp"

namespace kapbench {
namespace {

using Judgements = std::vector<const Judgement*>;
using Side = const CaseResult* Judgement::*;

/// "chunked" needs no "layout" before it, but "full" and "16" need their parameter's name.
bool speaks_for_itself(const Value& value) {
  static const std::set<std::string> vague{"auto", "full",  "yes",  "no",  "on",   "off",
                                           "true", "false", "none", "all", "same", "default"};
  const std::string* text = std::get_if<std::string>(&value);
  return text != nullptr && !text->empty() && std::isalpha(static_cast<unsigned char>(text->front())) != 0 &&
         text->find(' ') == std::string::npos && !vague.contains(*text);
}

/// "chunked", "ring with batch 32", "stride 2 or 4".
std::string side_name(const Experiment& experiment, const Selector& selector, const Judgements& judgements,
                      Side side) {
  std::vector<std::string> words;
  std::vector<std::string> details;
  for (const Axis& axis : selector) {
    std::vector<std::string> labels;
    std::set<Value> seen;
    for (const Judgement* judgement : judgements) {
      const Value* value = (judgement->*side)->params.find(axis.name);
      if (value != nullptr && seen.insert(*value).second)
        labels.push_back(value_label(experiment, axis.name, *value));
    }
    if (labels.empty()) continue;
    if (words.empty() && std::all_of(seen.begin(), seen.end(), speaks_for_itself)) {
      words.push_back(listed(labels, "or", 4));
    } else {
      details.push_back(axis.name + " " + listed(labels, "or", 4));
    }
  }
  if (!details.empty()) words.push_back(listed(details));
  return words.empty() ? (judgements.front()->*side)->name : join(words, " with ");
}

/// The least and the most of some values.
struct Span {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

std::string added_time(const Judgements& judgements, Side side) {
  Span span;
  for (const Judgement* judgement : judgements) {
    span.add((judgement->*side)->median_seconds.value - judgement->minus->median_seconds.value);
  }
  const auto between = [](double low, double high) {
    const std::string most = format_seconds(high);
    return format_seconds(low) == most ? most : format_seconds(low) + " to " + most;
  };
  if (span.low >= 0) return "adds " + between(span.low, span.high);
  if (span.high <= 0) return "saves " + between(-span.high, -span.low);
  return "adds at most " + format_seconds(span.high);
}

/// What the claim asked for, where that is not plain from the finding.
std::string demand(const Claim& claim, const Span& ratios, Verdict verdict) {
  if (verdict == Verdict::holds) return {};
  if (claim.relation == Relation::same && claim.by == 1) {
    return fmt::format("; the claim allows {:g}%", 100 * claim.within.value_or(0));
  }
  if (verdict == Verdict::fails && ratios.high < 1 && claim.by >= 1) return {};
  const ClaimedRange range = claimed_range(claim);
  if (claim.within) {
    return fmt::format("; the claim is a factor of {} to {}", format_number(range.low),
                       format_number(range.high));
  }
  if (claim.by < 1 || claim.by >= 1.5)
    return fmt::format("; the claim is a factor of {:g} or more", claim.by);
  return fmt::format("; the claim is {:g}% {} or more", 100 * (claim.by - 1),
                     claim.relation == Relation::slower ? "slower" : "faster");
}

std::string describe_ratios(const Experiment& experiment, const Claim& claim, const Judgements& judgements) {
  const Verdict verdict = judgements.front()->verdict;
  Span ratios;
  bool bounded = true;
  for (const Judgement* judgement : judgements) {
    const Estimate& ratio = *judgement->ratio;
    bounded &= judgement->bounded_ratio().has_value();
    // What is undecided is only known to lie in its interval.
    ratios.add(verdict == Verdict::undecided ? ratio.low : ratio.value);
    ratios.add(verdict == Verdict::undecided ? ratio.high : ratio.value);
  }
  const std::string subject = side_name(experiment, claim.subject, judgements, &Judgement::subject);
  const std::string reference = side_name(experiment, claim.reference, judgements, &Judgement::reference);
  std::string text;
  if (!claim.minus.empty()) {
    text = fmt::format("against {}, {} {} and {} {}",
                       side_name(experiment, claim.minus, judgements, &Judgement::minus), subject,
                       added_time(judgements, &Judgement::subject), reference,
                       added_time(judgements, &Judgement::reference));
    if (bounded) {
      const std::string most = format_number(ratios.high);
      text += ", a factor of " +
              (format_number(ratios.low) == most ? most : format_number(ratios.low) + " to " + most);
    }
  } else if (bounded) {
    const bool slower = claim.relation == Relation::slower;
    text = fmt::format(
        "{} is {} {}", subject,
        slower ? speed_phrase(1 / ratios.high, 1 / ratios.low) : speed_phrase(ratios.low, ratios.high),
        reference);
  } else {
    text = fmt::format("{} or {} is too short for the timer", subject, reference);
  }
  if (bounded && judgements.size() == 1 && verdict != Verdict::undecided) {
    text += " (±" + format_percent(judgements.front()->ratio->spread()) + ")";
  }
  return text + demand(claim, ratios, verdict);
}

}  // namespace

std::string setting_label(const Experiment& experiment, const Params& setting) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : setting)
    parts.push_back(name + " " + value_label(experiment, name, value));
  return join(parts);
}

std::string describe_finding(const Experiment& experiment, const Claim& claim, const Judgements& judgements) {
  Judgements measured;
  std::vector<std::string> obstacles;
  std::set<std::string> seen;
  for (const Judgement* judgement : judgements) {
    if (judgement->ratio) {
      measured.push_back(judgement);
    } else if (seen.insert(judgement->obstacle).second) {
      obstacles.push_back(judgement->obstacle);
    }
  }
  std::vector<std::string> parts;
  if (!measured.empty()) parts.push_back(describe_ratios(experiment, claim, measured));
  if (!obstacles.empty()) parts.push_back(obstacles.front());
  if (obstacles.size() > 1)
    parts.back() += ", and " + counted(obstacles.size() - 1, "more case") + " cannot be used";
  return join(parts, "; ");
}

}  // namespace kapbench
