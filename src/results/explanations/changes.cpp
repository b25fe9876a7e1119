#include "results/explanations/changes.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "results/analysis/hardware_use.hpp"
#include "results/compare/compare.hpp"
#include "results/judge/wording.hpp"

namespace kapbench::results {
namespace {

/// A line's code, so that neither indenting it nor a comment makes it another.
std::string code_of(const StoredFinding& finding) {
  std::string code = finding.text.substr(0, finding.text.find("//"));
  std::erase_if(code, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return code;
}

/// A finding is the same if its line has moved, or was edited in place and still gets the same words.
bool is_same_finding(const StoredFinding& old, const StoredFinding& now) {
  if (old.kind != now.kind) return false;
  const bool has_moved = !code_of(old).empty() && code_of(old) == code_of(now);
  return has_moved || (old.file == now.file && old.line == now.line && old.message == now.message);
}

/// Each of the old findings excuses only one, so that a copy of a faulty line is new.
std::vector<const StoredFinding*> findings_beyond(std::vector<StoredFinding> old, const StoredCase& now) {
  std::vector<const StoredFinding*> fresh;
  for (const StoredFinding& finding : now.findings) {
    const auto same =
        std::ranges::find_if(old, [&](const auto& each) { return is_same_finding(each, finding); });
    if (same == old.end()) {
      fresh.push_back(&finding);
    } else {
      old.erase(same);
    }
  }
  return fresh;
}

std::vector<std::string> edits_between(const StoredCase& base, const StoredCase& now) {
  std::vector<std::string> edits;
  for (const auto& [name, value] : now.params) {
    const experiment::Value* old = base.params.find(name);
    if (old != nullptr && *old != value)
      edits.push_back(
          fmt::format("{} from {} to {}", name, experiment::to_string(*old), experiment::to_string(value)));
  }
  return edits;
}

/// The vars and arrays that make it another problem than the base's. How a kernel is built and launched does
/// not.
std::vector<std::string> changes_of_problem(const StoredCase& base, const StoredCase& now) {
  static const std::set<std::string> means{"file",  "kernel", "grid",    "block", "shared_bytes",
                                           "bytes", "args",   "include", "flags"};
  std::vector<std::string> changed;
  if (now.is_index) return changed;
  for (const auto& [name, value] : now.params) {
    const experiment::Value* old = base.params.find(name);
    if (old != nullptr && *old != value && !means.contains(name)) changed.push_back(name);
  }
  for (const auto& [name, bytes] : now.array_bytes) {
    if (base.array_bytes.contains(name) && base.array_bytes.at(name) != bytes)
      changed.push_back("the size of " + name);
  }
  return changed;
}

/// What a figure's growth is set against. For traffic that is all the base's requests, so that a few
/// wavefronts where there were none do not fail a kernel that streams gigabytes.
double yardstick_of(const FigureChange& figure, const StoredCase& base) {
  constexpr double sector_bytes = 32;
  const std::string_view key = figure.gauge->key;
  const double sectors = value_at(base.figures, "sectors").value_or(0);
  if (key == "memory_bytes") return std::max(figure.base, sectors * sector_bytes);
  if (key == "sectors" || key == "wavefronts")
    return sectors + value_at(base.figures, "wavefronts").value_or(0);
  return figure.base;
}

/// Gives one case its verdict.
class ExplainedJudge {
 public:
  using Verdict = ExplainedChange::Verdict;

  /// With `is_same_model` false, only what the compiler reports can be compared.
  ExplainedJudge(ExplainedChange& change, double threshold, bool is_same_model)
      : change_(change), threshold_(threshold), is_same_model_(is_same_model) {}

  void judge() {
    const StoredCase* base = change_.base;
    const StoredCase* now = change_.now;
    if (now == nullptr) return find(Verdict::undecided, "only the base has it");
    judge_faults(base, *now);
    require_whole(*now, "it");
    if (base == nullptr) return find(Verdict::added, "the base lacks it");
    change_.edits = edits_between(*base, *now);
    if (now->status != Status::ok) return;
    if (base->status != Status::ok) return find(Verdict::added, "the base has no counts for it");
    require_whole(*base, "the base");
    judge_problem(*base, *now);
    judge_figures(*base, *now);
  }

 private:
  void find(Verdict verdict, const std::string& reason) {
    change_.verdict = std::max(change_.verdict, verdict);
    change_.reasons.push_back(reason);
  }

  void judge_faults(const StoredCase* base, const StoredCase& now) {
    change_.new_findings =
        findings_beyond(base != nullptr ? base->findings : std::vector<StoredFinding>(), now);
    for (const StoredFinding* finding : change_.new_findings) {
      find(Verdict::newly_failing, fmt::format("a new finding at {}:{}, {}: {}", finding->file, finding->line,
                                               replace_all(finding->kind, "_", " "), finding->message));
    }
    if (const std::size_t known = now.findings.size() - change_.new_findings.size(); known > 0)
      find(Verdict::same, "it still has " + counted(known, "finding") + " of the base's");
    if (now.status == Status::skipped) find(Verdict::undecided, "it is skipped: " + first_line(now.reason));
    if (now.status != Status::failed) return;
    const bool has_failed_before = base != nullptr && base->status == Status::failed;
    find(has_failed_before ? Verdict::undecided : Verdict::newly_failing,
         (has_failed_before ? "it still fails: " : "it fails: ") + first_line(now.reason));
  }

  void require_whole(const StoredCase& side, const char* subject) {
    for (const std::string& part : side.unjudged)
      find(Verdict::undecided, fmt::format("{} leaves unjudged {}", subject, part));
    if (side.status != Status::ok || side.is_index) return;
    std::vector<std::string> lacking;
    for (const Gauge& gauge : gauges) {
      if (gauge.role != Gauge::Role::shown && !side.figures.contains(gauge.key))
        lacking.emplace_back(gauge.label);
    }
    if (!lacking.empty()) find(Verdict::undecided, fmt::format("{} lacks its {}", subject, listed(lacking)));
  }

  /// Less work is no gain. Only the waste of two different problems can be compared.
  void judge_problem(const StoredCase& base, const StoredCase& now) {
    const std::vector<std::string> changed = changes_of_problem(base, now);
    if (!changed.empty())
      find(Verdict::undecided, "it is another problem, as " + listed(changed) + " changed");
    // They are counted, so that an array may be renamed.
    if (!now.is_index && now.written_arrays.size() < base.written_arrays.size()) {
      std::vector<std::string> lost;
      std::ranges::set_difference(base.written_arrays, now.written_arrays, std::back_inserter(lost));
      find(Verdict::undecided, "it no longer writes " + listed(lost));
    }
    is_same_problem_ = changed.empty();
    if (is_same_problem_ || !is_same_model_) return;
    for (const auto& [unit, waste] : now.waste) {
      const double old = value_at(base.waste, unit).value_or(1);
      if (waste > old * (1 + threshold_ + base.uncertainty + now.uncertainty))
        find(Verdict::costlier,
             fmt::format("its {} rose from {:.3g} to {:.3g} times their ideal", unit, old, waste));
    }
  }

  void judge_figures(const StoredCase& base, const StoredCase& now) {
    if (base.is_index != now.is_index)
      return find(Verdict::undecided, "one side is a kernel, and one an index");
    if (!is_same_model_) find(Verdict::undecided, "its time and traffic are from different models");
    // A kernel without a time was counted from its PTX alone, and the assembler changes those counts.
    is_same_model_ &= base.figures.contains("predicted_seconds") == now.figures.contains("predicted_seconds");
    for (const Gauge& gauge : gauges) {
      if (!base.figures.contains(gauge.key) || !now.figures.contains(gauge.key)) continue;
      FigureChange& figure = change_.figures.emplace_back(
          FigureChange{&gauge, base.figures.at(gauge.key), now.figures.at(gauge.key)});
      const std::string_view key = gauge.key;
      const bool is_compilers = key == "spill_bytes" || key == "local_bytes";
      if (gauge.role == Gauge::Role::shown || (!(is_same_model_ && is_same_problem_) && !is_compilers))
        continue;
      judge_figure(figure, yardstick_of(figure, base), is_compilers ? 0 : base.uncertainty + now.uncertainty);
    }
  }

  /// The time must come before the costs, which a faster case may raise.
  void judge_figure(FigureChange& figure, double yardstick, double uncertainty) {
    const Gauge& gauge = *figure.gauge;
    const bool is_time = gauge.role == Gauge::Role::time;
    const double growth = figure.now - figure.base;
    const std::string words =
        fmt::format("its {} {} from {} to {}", gauge.label, growth < 0 ? "fell" : "rose",
                    gauge.text(figure.base), gauge.text(figure.now));
    if (is_time && figure.base > figure.now * (1 + threshold_ + uncertainty)) {
      is_faster_ = true;
      return find(Verdict::faster, words);
    }
    if (is_faster_ || growth <= threshold_ * yardstick) return;
    figure.fails = growth > (threshold_ + uncertainty) * yardstick;
    if (!figure.fails)
      return find(Verdict::undecided, words + ", which may be the sample's error; raise --budget");
    // The figures show what has grown, and a slowdown needs no second reason.
    if (change_.verdict != Verdict::slower) find(is_time ? Verdict::slower : Verdict::costlier, words);
  }

  ExplainedChange& change_;
  double threshold_;
  bool is_same_model_;
  bool is_same_problem_ = true;
  bool is_faster_ = false;
};

void require_same_target(const StoredExplanation& base, const StoredExplanation& now) {
  const auto refuse = [&](const std::string& of_base, const std::string& of_now, const char* option) {
    throw InputError(printable(fmt::format("'{}' is for {}, and '{}' for {}; explain both with the same {}",
                                           base.file, of_base, now.file, of_now, option)));
  };
  if (base.device != now.device) refuse("an " + base.device, "an " + now.device, "--device");
  if (base.architecture != now.architecture) refuse(base.architecture, now.architecture, "--arch");
  if (base.geometry != now.geometry) refuse("one geometry", "another", "warps, sectors, lines and banks");
}

/// Empty if the two would give one kernel the same counts and times.
std::string difference_of_models(const StoredExplanation& base, const StoredExplanation& now) {
  if (base.model_version != now.model_version) {
    return fmt::format(
        "'{}' is from an earlier kapbench, which counted and predicted otherwise. Explain it again.",
        (base.model_version < now.model_version ? base : now).file);
  }
  if (base.profile == now.profile) return {};
  return "The two have different figures for the " + base.device + ". Explain both with the same --device.";
}

using StoredCases = std::vector<const StoredCase*>;

StoredCases cases_except(const StoredExplanation& side, const std::set<std::string>& left_out) {
  StoredCases cases;
  for (const StoredCase& each : side.cases) {
    if (!left_out.contains(each.name)) cases.push_back(&each);
  }
  return cases;
}

/// If an experiment has lost one case and gained one, a value in its name was edited.
void pair_edited_cases(std::vector<ExplainedChange>& changes) {
  std::map<std::string, std::array<std::vector<ExplainedChange*>, 2>> unpaired;
  for (ExplainedChange& change : changes) {
    if (change.now == nullptr) unpaired[change.base->experiment][0].push_back(&change);
    if (change.base == nullptr) unpaired[change.now->experiment][1].push_back(&change);
  }
  for (const auto& [experiment, sides] : unpaired) {
    if (sides[0].size() == 1 && sides[1].size() == 1) std::swap(sides[0][0]->base, sides[1][0]->base);
  }
  std::erase_if(changes, [](const auto& change) { return change.base == nullptr && change.now == nullptr; });
}

std::vector<ExplainedChange> pair_stored_cases(const StoredExplanation& base, const StoredExplanation& now,
                                               const std::string& filter) {
  std::vector<std::string> names = transformed(base.cases, &StoredCase::name);
  for (const StoredCase& each : now.cases) names.push_back(each.name);
  const std::set<std::string> left_out =
      filter.empty() ? std::set<std::string>() : names_left_out(names, filter, "case");
  std::vector<ExplainedChange> changes;
  std::map<std::string, std::size_t> positions;
  for (const StoredCase* each : cases_except(base, left_out)) {
    positions[each->name] = changes.size();
    changes.push_back({each});
  }
  for (const StoredCase* each : cases_except(now, left_out))
    (positions.contains(each->name) ? changes[positions[each->name]] : changes.emplace_back()).now = each;
  pair_edited_cases(changes);
  return changes;
}

}  // namespace

std::string Gauge::text(double value) const {
  if (unit == Unit::seconds) return format_seconds(value);
  const Index count = std::llround(std::min(value, 0x1p62));
  return unit == Unit::bytes ? format_bytes(count) : short_count(count);
}

Outcome ExplainedChange::outcome() const {
  if (verdict > Verdict::undecided) return Outcome::failed;
  return verdict == Verdict::undecided ? Outcome::undecided
         : verdict == Verdict::added   ? Outcome::skipped
                                       : Outcome::passed;
}

std::string to_string(ExplainedChange::Verdict verdict) {
  constexpr std::array names{"same", "faster", "added", "undecided", "costlier", "slower", "newly_failing"};
  return names.at(static_cast<std::size_t>(verdict));
}

Outcome ExplainedChanges::worst() const {
  return std::ranges::max(transformed(cases, &ExplainedChange::outcome));
}

ExplainedChanges compare_explanations(const StoredExplanation& base, const StoredExplanation& now,
                                      double threshold, const std::string& filter) {
  require_same_target(base, now);
  ExplainedChanges changes{base, now, threshold, {}, pair_stored_cases(base, now, filter)};
  const std::string difference = difference_of_models(base, now);
  if (!difference.empty()) changes.notes.push_back(difference);
  for (const StoredExplanation* side : {&base, &now}) {
    if (!side->tells_unjudged)
      add_once(changes.notes,
               "'" + side->file + "' does not say what was left unjudged, and knows fewer kinds of fault.");
  }
  for (ExplainedChange& change : changes.cases) ExplainedJudge(change, threshold, difference.empty()).judge();
  // A gate must not pass because it had nothing to look at.
  const auto is_compared = [](const ExplainedChange& change) {
    return change.base != nullptr && change.now != nullptr && change.outcome() != Outcome::skipped;
  };
  if (std::ranges::none_of(changes.cases, is_compared)) {
    throw InputError(printable(fmt::format(
        "'{}' and '{}' have no case in common that the first has explained", base.file, now.file)));
  }
  return changes;
}

}  // namespace kapbench::results
