#include "results/judge/questions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "results/judge/labels.hpp"
#include "results/judge/wording.hpp"

namespace kapbench {
namespace {

constexpr std::string_view speed_mark = "{speed}";

/// The author's answer with the measured ratio in it, or after it.
std::string advised(const Answer& answer, const Finding& finding, const std::string& words) {
  std::string text = spoken(words, answer.sheet->language());
  const std::string speed = answer.speed(finding.verdict).phrase;
  if (speed.empty() || text.find(speed_mark) == std::string::npos)
    return fmt::format("{} Measured: {}.", text, finding.text);
  for (std::size_t at = 0; (at = text.find(speed_mark, at)) != std::string::npos;)
    text.replace(at, speed_mark.size(), speed);
  return text;
}

/// The measurement comes first, since a claim may say the opposite of what the question asks.
std::string tell(const Answer& answer, const Finding& finding, const Advice& advice) {
  const std::string where = finding.where.empty() ? "" : capitalised(finding.where) + ": ";
  if (finding.verdict == Verdict::not_applicable) return where + "Not applicable: " + finding.text + ".";
  if (!advice.answer.empty()) {
    std::string text = advised(answer, finding, advice.answer);
    return where.empty()
               ? text
               : text.insert(text.size() - (text.ends_with('.') ? 1 : 0), " (" + finding.where + ")");
  }
  return fmt::format("{}{}. So \"{}\" {}{}{}.", where, finding.text, answer.says(),
                     is_decided(finding.verdict) ? "" : "is ", in_words(finding.verdict),
                     where.empty() ? "" : " there");
}

void add_answer(Question& question, const Answer& answer) {
  const Claim& claim = answer.claim();
  for (const Finding& finding : answer.findings) {
    const Advice advice = finding.verdict == Verdict::holds   ? claim.if_holds
                          : finding.verdict == Verdict::fails ? claim.if_fails
                                                              : Advice{};
    // What a difference of times says of the kernels is no finding to lead with.
    const bool has_factor = is_decided(finding.verdict) && claim.minus.empty();
    Statement statement{answer.sheet, tell(answer, finding, advice),
                        has_factor ? answer.speed(finding.verdict).factor : 0};
    if (std::ranges::count(question.statements, statement.text, &Statement::text) == 0)
      question.statements.push_back(std::move(statement));
    if (!advice.why.empty()) add_once(question.reasons, spoken(advice.why, answer.sheet->language()));
    if (!advice.action.empty()) add_once(question.actions, spoken(advice.action, answer.sheet->language()));
  }
}

/// The plateaus, if the sheet is one of the hierarchy's curves.
std::string describe_levels(const Analysis& analysis, const Sheet& sheet, Curve curve) {
  const auto levels = analysis.hierarchies.find(sheet.device);
  if (curve == Curve::none || levels == analysis.hierarchies.end()) return {};
  std::vector<std::string> parts;
  for (const MemoryLevel& level : levels->second) {
    if (curve == Curve::latency && level.latency)
      parts.push_back(level.name + " " + format_seconds(level.latency->cost));
    if (curve != Curve::latency && level.bandwidth)
      parts.push_back(level.name + " " + format_rate(1 / level.bandwidth->cost));
  }
  return parts.empty() ? "" : join(parts) + ".";
}

/// The answer of an experiment that makes no claim.
std::string describe_extremes(const Analysis& analysis, const Sheet& sheet) {
  std::vector<const CaseResult*> cases;
  for (const Sheet::Row& row : sheet.rows) {
    if (row.result->status == Status::ok) cases.push_back(row.result);
  }
  if (cases.empty()) {
    const std::string& reason = sheet.rows.front().result->reason;
    return "Not measured: " + first_line(reason) + ".";
  }
  const std::string levels = describe_levels(analysis, sheet, cases.front()->traffic.curve);
  if (!levels.empty() && cases.size() > 4) return levels;
  const bool by_load = std::ranges::all_of(cases, [](auto* one) { return one->traffic.dependent_loads > 0; });
  const bool by_rate =
      !by_load && std::ranges::all_of(cases, [](auto* one) { return one->requested_bytes() > 0; });
  const auto cost = [&](const CaseResult* one) {
    return by_load   ? one->seconds_per_load()
           : by_rate ? 1 / one->bytes_per_second()
                     : one->median_seconds.value;
  };
  const auto describe = [&](const CaseResult* one) {
    const Params setting = sheet.setting_of(*one);
    return (by_rate ? format_rate(1 / cost(one)) : format_seconds(cost(one)) + (by_load ? " a load" : "")) +
           (setting.empty() ? "" : " with " + setting_label(sheet, setting));
  };
  const auto [fastest, slowest] = std::ranges::minmax(cases, {}, cost);
  if (fastest == slowest) return describe(fastest) + ".";
  return fmt::format("Fastest: {}. Slowest: {}.", describe(fastest), describe(slowest));
}

}  // namespace

bool has_advice(const Claim& claim) { return claim.if_holds != Advice{} || claim.if_fails != Advice{}; }

std::vector<Question> questions_of(const Analysis& analysis, const std::vector<const Sheet*>& sheets,
                                   bool in_full) {
  std::vector<Question> questions;
  std::map<std::string, std::size_t> larger;
  for (const Sheet* sheet : sheets) {
    const Experiment& experiment = *sheet->experiment;
    const bool is_part = !in_full && !experiment.part_of.empty();
    const std::size_t place =
        is_part ? larger.try_emplace(experiment.part_of, questions.size()).first->second : questions.size();
    if (place == questions.size()) {
      const std::string& asked = is_part ? experiment.part_of : experiment.question;
      questions.push_back({asked.empty() ? experiment.name : spoken(asked, sheet->language()), {}});
    }
    questions[place].sheets.push_back(sheet);
  }
  for (Question& question : questions) {
    const bool picks = !in_full && std::ranges::any_of(question.sheets, [](const Sheet* sheet) {
      return !sheet->experiment->part_of.empty() &&
             std::ranges::any_of(sheet->experiment->claims, has_advice);
    });
    for (const Sheet* sheet : question.sheets) {
      if (sheet->experiment->claims.empty() && !picks)
        question.statements.push_back({sheet, describe_extremes(analysis, *sheet)});
      for (const Answer& answer : analysis.answers_of(*sheet)) {
        if (picks && !has_advice(answer.claim())) {
          ++question.other_claims;
        } else {
          add_answer(question, answer);
        }
      }
    }
  }
  return questions;
}

}  // namespace kapbench
