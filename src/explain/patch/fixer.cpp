#include "explain/patch/fixer.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "explain/patch/edits/layouts.hpp"
#include "explain/patch/experiment_file.hpp"
#include "explain/patch/offers.hpp"
#include "explain/patch/source/unified_diff.hpp"

namespace kapbench::explain::patch {
namespace {

/// An edit joins others if it leaves at most this share of the time.
constexpr double share_worth_adding = 0.99;

/// Whether both are for the same fault, so that only one is of use.
bool are_rivals(const Candidate& one, const Candidate& other) {
  if (one.shape && other.shape) return true;
  // A layout suits the warps that it was found for.
  if (one.kind == AdviceKind::axes || other.kind == AdviceKind::axes)
    return is_layout(one.kind) || is_layout(other.kind) || one.kind == other.kind;
  return one.array == other.array &&
         (one.kind == other.kind || (is_layout(one.kind) && is_layout(other.kind)));
}

/// The trials that have kept the outputs, the fastest first. An edit wins over a larger one that is hardly
/// faster.
std::vector<const Trial*> ranked(const std::vector<Trial>& trials) {
  std::vector<const Trial*> passed;
  for (const Trial& trial : trials) {
    if (trial.outcome == Outcome::same_outputs) passed.push_back(&trial);
  }
  std::ranges::stable_sort(passed, {}, [](const Trial* trial) {
    return trial->seconds *
           (1 + 0.005 * static_cast<double>(std::min<std::size_t>(trial->candidate.edits.size(), 4)));
  });
  return passed;
}

/// Whether the other layout of the same array is the one to write.
bool is_outdone(const Trial& trial, const std::vector<const Trial*>& passed, const KernelReport& report) {
  const Candidate& own = trial.candidate;
  return is_layout(own.kind) && std::ranges::any_of(passed, [&](const Trial* other) {
           const Candidate& rival = other->candidate;
           if (!is_layout(rival.kind) || rival.kind == own.kind || rival.array != own.array ||
               !is_worthwhile(*other, report))
             return false;
           if (!is_worthwhile(trial, report)) return true;
           return own.kind == AdviceKind::swizzle ? padding_wins(other->seconds, trial.seconds)
                                                  : !padding_wins(trial.seconds, other->seconds);
         });
}

/// Takes each edit that goes with those before it.
std::vector<const Trial*> compatible_among(std::span<const Trial* const> trials) {
  std::vector<const Trial*> parts;
  TextEdits edits;
  for (const Trial* trial : trials) {
    TextEdits joined = edits;
    joined.insert(joined.end(), trial->candidate.edits.begin(), trial->candidate.edits.end());
    const auto is_rival = [&](const Trial* part) { return are_rivals(part->candidate, trial->candidate); };
    if (!are_compatible(joined) || std::ranges::any_of(parts, is_rival)) continue;
    parts.push_back(trial);
    edits = std::move(joined);
  }
  return parts;
}

Candidate combination_of(const std::vector<const Trial*>& parts) {
  Candidate all = parts[0]->candidate;
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    const Candidate& candidate = (*part)->candidate;
    all.edits.insert(all.edits.end(), candidate.edits.begin(), candidate.edits.end());
    all.change += " " + candidate.change;
    if (candidate.shape) all.shape = candidate.shape;
  }
  return all;
}

class Fixer {
 public:
  Fixer(const ExplainedCase& explained, const FileTexts& texts, TrialRunner& runner, KernelReport& report)
      : explained_(explained), texts_(texts), runner_(runner), report_(report) {}

  std::optional<Patch> try_all(Candidates candidates, Effort effort) {
    const std::vector<Trial> trials = run(std::move(candidates));
    for (const Trial& trial : trials) correct_estimates(trial, report_);
    const std::vector<const Trial*> passed = ranked(trials);
    std::optional<Patch> best = offer_each(passed);
    const std::vector<const Trial*> parts = helpful_together(passed);
    if (parts.size() < 2 || (best && effort != Effort::patch)) return best;
    const Trial together = run({combination_of(parts)}).at(0);
    if (!is_worthwhile(together, report_) || (best && together.seconds > worthwhile_share * best->seconds))
      return best;
    std::optional<Patch> patch = patch_of(together);
    if (!patch) return best;
    if (!best) offer(together, patch->diff, report_);
    patch->changes.clear();
    for (const Trial* part : parts) patch->changes.push_back(part->candidate.change);
    return patch;
  }

  std::vector<TriedEdit> tried;
  std::string harm;

 private:
  std::vector<Trial> run(Candidates candidates) {
    std::vector<Trial> trials = runner_.run(std::move(candidates));
    for (const Trial& trial : trials) tried.push_back({trial.candidate.change, trial.outcome, trial.seconds});
    return trials;
  }

  /// Offers the best edit of each kind and array. Returns the best that has a patch.
  std::optional<Patch> offer_each(const std::vector<const Trial*>& passed) {
    std::optional<Patch> best;
    std::set<std::tuple<AdviceKind, std::string, std::string>> offered;
    for (const Trial* trial : passed) {
      if (!is_worthwhile(*trial, report_) ||
          !offered.emplace(trial->candidate.kind, trial->candidate.array, trial->candidate.harm).second)
        continue;
      const std::optional<Patch> patch =
          is_outdone(*trial, passed, report_) ? std::nullopt : patch_of(*trial);
      if (harm.empty()) harm = trial->candidate.harm;
      offer(*trial, patch ? patch->diff : "", report_);
      if (!best) best = patch;
    }
    return best;
  }

  /// The edits that can be made together, and whose savings add up to the most.
  std::vector<const Trial*> helpful_together(const std::vector<const Trial*>& all) const {
    std::vector<const Trial*> passed = all;
    std::erase_if(passed, [&](const Trial* trial) {
      const bool helps = trial->candidate.is_hint
                             ? is_worthwhile(*trial, report_)
                             : trial->seconds <= share_worth_adding * report_.timing.seconds;
      return !helps || is_outdone(*trial, all, report_) || !patch_of(*trial);
    });
    const auto saving_of = [&](const std::vector<const Trial*>& parts) {
      double sum = 0;
      for (const Trial* part : parts) sum += report_.timing.seconds - part->seconds;
      return sum;
    };
    std::vector<const Trial*> best;
    for (auto first = passed.begin(); first != passed.end(); ++first) {
      std::vector<const Trial*> parts = compatible_among({first, passed.end()});
      if (saving_of(parts) > saving_of(best)) best = std::move(parts);
    }
    return best;
  }

  /// Nothing if it would break another launch, or needs one that cannot be written into the experiment.
  std::optional<Patch> patch_of(const Trial& trial) const {
    if (!trial.candidate.harm.empty()) return std::nullopt;
    FileTexts texts = texts_;
    TextEdits edits = trial.candidate.edits;
    if (trial.candidate.shape) {
      std::optional<LaunchEdits> launch =
          edit_launch(explained_.experiment, explained_.params, explained_.launch, *trial.candidate.shape);
      if (!launch) return std::nullopt;
      texts.merge(launch->texts);
      edits.insert(edits.end(), launch->edits.begin(), launch->edits.end());
    }
    const std::filesystem::path folder = folder_holding(edits, explained_.request.source.folder);
    return Patch{unified_diff(texts, edits, folder), folder, {trial.candidate.change}, trial.seconds};
  }

  const ExplainedCase& explained_;
  const FileTexts& texts_;
  TrialRunner& runner_;
  KernelReport& report_;
};

std::string obstacle_in(const ExplainedCase& explained, const KernelReport& report) {
  if (explained.request.source.language == kernel::Language::ptx) return "PTX is not edited";
  if (!report.findings.empty()) return "the kernel has a fault";
  if (!report.has_counts || report.timing.seconds <= 0) return "the kernel has no predicted time";
  return why_no_parser();
}

Fixes try_on(const Subject& subject, const ExplainedCase& explained, const FileTexts& texts, Effort effort,
             KernelReport& report) {
  Candidates candidates = propose_edits(subject);
  for (const Candidate& candidate : candidates) prefer_alignment(candidate, subject.launch, report);
  Fixes fixes{.proposed = candidates.size()};
  if (candidates.empty() || effort == Effort::estimates) return fixes;
  TrialRunner runner(subject, explained.request, texts);
  if (runner.affordable() == 0) {
    fixes.obstacle = "the interpreter finds no outputs to compare within its budget";
    return fixes;
  }
  // One trial is kept for the edits together.
  const std::size_t count = std::min(candidates.size(), std::max<std::size_t>(1, runner.affordable() - 1));
  candidates.erase(candidates.begin() + static_cast<Index>(count), candidates.end());
  Fixer fixer(explained, texts, runner, report);
  fixes.best = fixer.try_all(std::move(candidates), effort);
  fixes.tried = std::move(fixer.tried);
  fixes.harm = std::move(fixer.harm);
  return fixes;
}

}  // namespace

Fixes try_fixes(const ExplainedCase& explained, const KernelSettings& settings, Effort effort,
                KernelReport& report) {
  if (std::string obstacle = obstacle_in(explained, report); !obstacle.empty())
    return {.obstacle = std::move(obstacle)};
  const kernel::Launch& launch = explained.launch;
  FileTexts texts;
  std::optional<KernelSource> source;
  try {
    texts = read_own_files(*launch.code);
    source.emplace(texts, explained.request.source.defines, *launch.code);
  } catch (const std::runtime_error& error) {
    return {.obstacle = error.what()};
  }
  const std::shared_ptr<const ptx::Module> module = launch.code->read_ptx();
  const Program program = load_program(*module, *module->find(launch.code->symbol), launch,
                                       static_cast<Index>(std::ceil(settings.device.multiprocessors)));
  fit_layouts(report, program, *source, settings.rules);
  const bool is_cuda = explained.request.source.language == kernel::Language::cuda;
  return try_on({launch, *module, program, *source, settings, report, is_cuda,
                 cases_of_kernel(*source, explained.others)},
                explained, texts, effort, report);
}

}  // namespace kapbench::explain::patch
