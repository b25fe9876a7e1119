#include "explain/print/patch.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/streams.hpp"
#include "core/text.hpp"
#include "explain/print/access.hpp"

namespace kapbench::explain {
namespace {

std::string why_no_patch(const CaseReport& report) {
  if (!report.kernel) return "the case is not explained";
  const patch::Fixes& fixes = report.fixes;
  if (!fixes.obstacle.empty()) return fixes.obstacle;
  if (!fixes.harm.empty()) return "an edit helps this case, but " + fixes.harm;
  if (std::ranges::any_of(report.kernel->advice, &Advice::was_tried))
    return "what helps is another launch, and that cannot be written into an experiment for this case alone";
  const std::string verdict = report.kernel->advice.empty()
                                  ? "kapbench finds nothing worth changing"
                                  : "what is worth changing, as advised above, has to be changed by hand";
  if (fixes.tried.empty()) return verdict;
  return fmt::format("{}; {} had a trial, without gain", verdict, counted(fixes.tried.size(), "edit"));
}

}  // namespace

std::string untried_note(const std::vector<CaseReport>& cases, patch::Effort effort) {
  if (effort == patch::Effort::estimates) return {};
  std::vector<std::string> sentences;
  std::size_t passed_over = 0;
  for (const CaseReport& each : cases) {
    if (!each.kernel || !each.kernel->findings.empty()) continue;
    if (each.fixes.obstacle.empty()) {
      if (each.fixes.proposed > 0 && each.fixes.tried.empty()) ++passed_over;
    } else if (!each.kernel->advice.empty()) {
      add_once(sentences, "No fix is tried where " + printable(each.fixes.obstacle) + ".");
    }
  }
  if (passed_over > 0) {
    sentences.push_back(fmt::format(
        "A sweep has its fixes tried in {} cases of each kernel, so {} only estimates; --filter picks one.",
        most_tried_cases, passed_over == 1 ? "1 case has" : counted(passed_over, "case") + " have"));
  }
  return join(sentences, " ");
}

std::string patch_text(const CaseReport& report, const std::string& file) {
  if (!report.kernel || !report.fixes.best)
    return wrapped("No patch is written: " + printable(why_no_patch(report)) + ".", 0);
  const patch::Patch& best = *report.fixes.best;
  const double before = report.kernel->timing.seconds;
  std::string text =
      wrapped(fmt::format("{} takes the predicted time from {} to {}, which is {:.3g} times as fast:",
                          is_stream(file) ? "The patch" : printable(file), format_seconds(before),
                          format_seconds(best.seconds), before / best.seconds),
              0);
  for (const std::string& change : best.changes) text += wrapped(printable(change), 2);
  return text +
         fmt::format("In the interpreter it leaves the same outputs. Apply it with `git apply` in {}\n",
                     printable(best.folder.string()));
}

experiment::Json trials_json(const patch::Fixes& fixes) {
  constexpr std::array outcomes{"not_compiled", "too_large", "not_run", "other_outputs", "same_outputs"};
  experiment::Json list = experiment::Json::array();
  for (const patch::TriedEdit& edit : fixes.tried) {
    list.push_back({{"change", edit.change},
                    {"outcome", outcomes.at(static_cast<std::size_t>(edit.outcome))},
                    {"predicted_seconds", nullptr}});
    if (edit.outcome == patch::Outcome::same_outputs) list.back()["predicted_seconds"] = edit.seconds;
  }
  return list;
}

experiment::Json patch_json(const CaseReport& report, const std::string& file) {
  if (!report.fixes.best) return nullptr;
  const patch::Patch& best = *report.fixes.best;
  return {{"file", file},
          {"folder", best.folder.string()},
          {"changes", best.changes},
          {"predicted_seconds", best.seconds}};
}

}  // namespace kapbench::explain
