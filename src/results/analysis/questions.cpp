#include "results/analysis/questions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "results/judge/labels.hpp"
#include "results/judge/reasons.hpp"
#include "results/judge/wording.hpp"

namespace kapbench::results {
namespace {

/// Whether the text has these whole words, in any letter case, and with spaces for underscores.
bool mentions(const std::string& text, const std::string& words) {
  const auto plain = [](const std::string& typed) { return replace_all(lower_case(typed), "_", " "); };
  const std::string whole = " " + plain(text) + " ";
  const std::string part = plain(words);
  for (std::size_t at = 1;
       (at = whole.find(part, at)) != std::string::npos && at + part.size() < whole.size(); ++at) {
    if (!is_name_byte(whole[at - 1]) && !is_name_byte(whole[at + part.size()])) return true;
  }
  return false;
}

/// The finding's conditions that the author's words leave out. A number alone could be of anything.
std::string unsaid_conditions(const Sweep& sweep, const Finding& finding, const std::string& words) {
  experiment::Selector unsaid = finding.conditions;
  std::erase_if(unsaid, [&](const experiment::Axis& axis) {
    return std::ranges::all_of(axis.values, [&](const experiment::Value& value) {
      const std::string label = value_label(sweep, axis.name, value);
      const bool is_number = label.find_first_not_of("-0123456789") == std::string::npos;
      return mentions(words, values_phrase(sweep, axis.name, {value})) ||
             (mentions(words, label) && (!is_number || mentions(words, parameter_label(sweep, axis.name))));
    });
  });
  return with_phrase(sweep, unsaid);
}

/// The author's answer with the measured ratio and its conditions in it, or after it.
std::string authors_answer(const Answer& answer, const Finding& finding, const std::string& words) {
  const std::string text = in_vocabulary(words, answer.sweep->vocabulary());
  const Speed speed = answer.speed(finding.verdict);
  const std::size_t mark = text.find("{speed}");
  if (speed.phrase.empty() || mark == std::string::npos)
    return annotated(text, {finding.where}) + " Measured: " + finding.text + ".";
  return replace_all(annotated(text,
                               {finding.where, unsaid_conditions(*answer.sweep, finding, text), speed.ends,
                                speed.shortfall, speed.doubt},
                               mark),
                     "{speed}", speed.phrase);
}

/// Why the device did not run the finding's cases. It is empty unless they were skipped at each of its
/// settings.
std::string reason_to_skip(const Answer& answer, const Finding& finding) {
  std::string reason;
  for (const Judgement& judgement : answer.judgements) {
    if (judgement.verdict != finding.verdict) continue;
    const CaseResult* skipped = judgement.skipped_side();
    if (skipped == nullptr) return {};
    if (reason.empty()) reason = first_line(skipped->reason);
  }
  return reason;
}

/// The measurement comes first, since a claim may say the opposite of what the question asks.
Statement state_finding(const Answer& answer, const Finding& finding, const experiment::Advice& advice) {
  const std::string claim = '"' + answer.says() + '"';
  const std::string there = finding.where.empty() ? "" : " " + finding.where;
  const auto lacking = [&](const char* verb, const char* lack, const std::string& reason) {
    return Statement{answer.sweep, fmt::format("{} {} not {}{}: {}.", claim, verb, lack, there, reason), 0,
                     fmt::format("Not {}: {}.", lack, reason)};
  };
  if (finding.verdict == Verdict::not_applicable) return lacking("is", "applicable", finding.text);
  if (finding.judgements == 0) return {answer.sweep, lacking("was", "judged", finding.text).text};
  if (const std::string reason = reason_to_skip(answer, finding); !reason.empty())
    return lacking("was", "measured", reason);
  // What a difference of times says of the kernels is no finding to lead with.
  const bool has_factor = is_decided(finding.verdict) && answer.claim().minus.empty();
  const double factor = has_factor ? answer.speed(finding.verdict).factor : 0;
  if (!advice.answer.empty()) return {answer.sweep, authors_answer(answer, finding, advice.answer), factor};
  return {answer.sweep,
          fmt::format(
              "{}{}. So {} {}{}{}.", there.empty() ? "" : capitalised(finding.where) + ": ",
              finding.text.starts_with("with ") && there.empty() ? capitalised(finding.text) : finding.text,
              claim, is_decided(finding.verdict) ? "" : "is ", in_words(finding.verdict),
              there.empty() ? "" : " there"),
          factor};
}

void add_statement(std::vector<Statement>& statements, Statement statement) {
  if (std::ranges::count(statements, statement.text, &Statement::text) == 0)
    statements.push_back(std::move(statement));
}

void add_answer(Question& question, const Answer& answer) {
  const experiment::Claim& claim = answer.claim();
  for (const Finding& finding : answer.findings) {
    const experiment::Advice advice = finding.verdict == Verdict::holds   ? claim.if_holds
                                      : finding.verdict == Verdict::fails ? claim.if_fails
                                                                          : experiment::Advice{};
    add_statement(question.statements, state_finding(answer, finding, advice));
    // A mixed claim may advise one thing here and the opposite there.
    const auto confined = [&](const std::string& words) {
      return annotated(in_vocabulary(words, answer.sweep->vocabulary()),
                       {answer.verdict == Verdict::mixed ? finding.where : ""});
    };
    if (!advice.why.empty()) add_once(question.reasons, confined(advice.why));
    if (const std::string cause = cause_of_difference(answer, finding.verdict); !cause.empty())
      add_once(question.reasons, cause);
    if (!advice.action.empty()) add_once(question.actions, confined(advice.action));
  }
}

/// If no part of the question has an answer, it is enough to say why.
void shorten_if_unanswered(Question& question) {
  std::vector<Statement> reasons;
  for (const Statement& statement : question.statements) {
    if (statement.lack.empty()) return;
    add_statement(reasons, {statement.sweep, statement.lack});
  }
  question.statements = std::move(reasons);
}

}  // namespace

bool has_advice(const experiment::Claim& claim) {
  return claim.if_holds != experiment::Advice{} || claim.if_fails != experiment::Advice{};
}

std::vector<Question> questions_of(const Analysis& analysis, const std::vector<const Sweep*>& sweeps,
                                   bool in_full) {
  std::vector<Question> questions;
  std::map<std::string, std::size_t> larger;
  for (const Sweep* sweep : sweeps) {
    const experiment::Experiment& experiment = *sweep->experiment;
    const bool is_part = !in_full && !experiment.part_of.empty();
    const std::size_t place =
        is_part ? larger.try_emplace(experiment.part_of, questions.size()).first->second : questions.size();
    if (place == questions.size()) {
      const std::string& asked = is_part ? experiment.part_of : experiment.question;
      questions.push_back({asked.empty() ? experiment.name : in_vocabulary(asked, sweep->vocabulary()), {}});
    }
    questions[place].sweeps.push_back(sweep);
  }
  for (Question& question : questions) {
    const bool picks = !in_full && std::ranges::any_of(question.sweeps, [](const Sweep* sweep) {
      const experiment::Experiment& part = *sweep->experiment;
      return !part.part_of.empty() && (!part.figures.empty() || std::ranges::any_of(part.claims, has_advice));
    });
    for (const Sweep* sweep : question.sweeps) {
      const std::vector<Statement> figures = state_figures(*sweep);
      // The author's words for a verdict come before the figures, and a bare verdict after them.
      const bool figures_lead = std::ranges::none_of(sweep->experiment->claims, has_advice);
      if (figures_lead) std::ranges::copy(figures, std::back_inserter(question.statements));
      if (figures.empty() && sweep->experiment->claims.empty() && !picks)
        question.statements.push_back({sweep, describe_extremes(analysis, *sweep)});
      for (const Answer& answer : analysis.answers_of(*sweep)) {
        if (picks && !has_advice(answer.claim())) {
          ++question.other_claims;
        } else {
          add_answer(question, answer);
        }
      }
      if (!figures_lead) std::ranges::copy(figures, std::back_inserter(question.statements));
    }
    // A filter may have left only parts that have no words of their own.
    if (question.statements.empty())
      question.statements.push_back(
          {question.sweeps.front(), describe_extremes(analysis, *question.sweeps.front())});
    shorten_if_unanswered(question);
  }
  return questions;
}

}  // namespace kapbench::results
