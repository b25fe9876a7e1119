#include "measure/control/explainer.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "experiment/kernel_pattern.hpp"
#include "results/judge/reasons.hpp"
#include "results/record/result_json.hpp"

namespace kapbench::measure {
namespace {

constexpr double most_seconds_explaining = 30;

/// The positions in the result of both sides of each answer's largest difference.
std::vector<std::size_t> cases_to_explain(const results::Result& result) {
  std::vector<std::size_t> positions;
  const auto add = [&](const results::CaseResult* side) {
    const auto position = static_cast<std::size_t>(side - result.cases.data());
    const bool is_wanted =
        side->pattern == experiment::kernel_pattern && side->backend == "cuda" && !side->explanation;
    if (is_wanted && std::ranges::count(positions, position) == 0) positions.push_back(position);
  };
  const results::Analysis analysis(result);
  for (const results::Answer& answer : analysis.answers) {
    for (const results::Finding& finding : answer.findings) {
      const std::vector<const results::Judgement*> clear = clear_differences(answer, finding.verdict);
      if (!clear.empty()) std::ranges::for_each(clear.front()->sides(), add);
    }
  }
  return positions;
}

/// Stores what the explaining process sends, and ends it when its time is up.
class ExplanationCollector : public WorkerMonitor {
 public:
  ExplanationCollector(const RunContext& run, ResultStore& store)
      : run_(run), store_(store), deadline_(run.stop_rule.now() + most_seconds_explaining) {}

  std::string answer(const std::string& message) override {
    const results::Json json = results::Json::parse(message);
    const auto position = json[0].get<std::size_t>();
    store_.add_explanation(position, results::case_explanation_from_json(json[1]));
    run_.bar.say("Explained " + printable(store_.result().cases[position].name) + ", for an answer's reason");
    return {};
  }

  Directive poll(const Activity& /*activity*/) override {
    const bool must_stop = !run_.stop_rule.reason_to_stop(std::ssize(store_.result().cases)).empty();
    return must_stop || run_.stop_rule.now() > deadline_ ? Directive::abandon : Directive::go_on;
  }

 private:
  const RunContext& run_;
  ResultStore& store_;
  double deadline_;
};

void explain_in_worker(const RunContext& run, const results::Result& result,
                       const std::vector<std::size_t>& positions, Channel& channel) {
  for (const std::size_t position : positions) {
    const results::CaseResult& measured = result.cases[position];
    channel.announce(0, measured.name, most_seconds_explaining);
    const std::optional<results::CaseExplanation> explanation =
        run.options.explain(run.plan, measured, result.devices[measured.device].facts);
    if (explanation)
      channel.ask(
          results::json_text(results::Json::array({position, case_explanation_to_json(*explanation)})));
  }
}

void collect_explanations(const RunContext& run, ResultStore& store) {
  const std::vector<std::size_t> positions = cases_to_explain(store.result());
  ExplanationCollector collector(run, store);
  if (positions.empty() || collector.poll({}) == Directive::abandon) return;
  const Work work = [&](Channel& channel) {
    // Its copy of the descriptor would hold the journal's lock for a moment after a kill.
    if (store.journal_descriptor() >= 0) ::close(store.journal_descriptor());
    explain_in_worker(run, store.result(), positions, channel);
  };
  work_in_child_process(work, collector);
}

}  // namespace

void explain_compared_cases(const RunContext& run, ResultStore& store) {
  const auto is_kernel = [](const experiment::Experiment& each) {
    return each.pattern == experiment::kernel_pattern;
  };
  if (!run.options.explain || std::ranges::none_of(run.plan.experiments, is_kernel)) return;
  try {
    collect_explanations(run, store);
  } catch (const std::exception& error) {
    // The result is not written yet, and matters more.
    run.bar.say("kapbench: warning: the answers get no reasons: " + printable(error.what()));
  }
}

}  // namespace kapbench::measure
