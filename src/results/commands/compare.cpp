#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core/files.hpp"
#include "core/text.hpp"
#include "results/commands/commands.hpp"
#include "results/explanations/print.hpp"
#include "results/file/result_file.hpp"
#include "results/health/health.hpp"
#include "results/print/comparison.hpp"

namespace kapbench::results {
namespace {

constexpr double default_threshold = 0.05;

/// Gives the file itself, or the results in a folder.
std::vector<std::filesystem::path> result_files(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    const std::string name = entry.path().filename();
    if (lower_case(name).ends_with(".json") && !name.starts_with('.')) files.push_back(entry.path());
  }
  if (error || files.empty()) {
    throw InputError({printable(path.string())},
                     error ? "cannot read it: " + error.message() : "this folder has no .json file");
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// Reads the sides of a comparison, and owns what they point into.
class SideReader {
 public:
  std::vector<const Analysis*> read(const std::filesystem::path& path) {
    std::vector<const Analysis*> runs;
    for (const std::filesystem::path& file : result_files(path)) {
      files.push_back(file);
      try {
        runs.push_back(&analyses_.emplace_back(results_.emplace_back(read_result(file))));
      } catch (const IsExplanation& found) {
        if (file != path)
          throw InputError({printable(file.string())},
                           "an explanation has no repeats; name the file, and not its folder");
        explanations.push_back(explanation_from_json(*found.document, file));
      }
    }
    return runs;
  }

  std::vector<std::string> files;
  std::vector<StoredExplanation> explanations;  ///< a side that is one has no runs

 private:
  std::deque<Result> results_;
  std::deque<Analysis> analyses_;
};

/// A gate must not pass because it had nothing to look at.
void require_common_cases(const Changes& changes, const CompareOptions& options) {
  std::string hint;
  for (const DeviceChanges& pair : changes.devices) {
    for (const CaseChange& change : pair.cases) {
      if (change.is_judged || change.change == Change::newly_failing || change.change == Change::unlike)
        return;
      hint = " that is ok in both, with three samples or more";
    }
  }
  throw InputError(printable(fmt::format("'{}' and '{}' have no case in common{}", options.base.string(),
                                         options.now.value_or("").string(), hint)));
}

void print_findings(const CompareOptions& options, const Console& console,
                    const std::vector<CheckedDevice>& checks, const std::function<void()>& as_json,
                    const std::function<void(Document&)>& as_text) {
  if (options.junit) {
    replace_file(*options.junit, [&](std::ostream& out) { write_junit(out, checks); });
    if (is_standard_output(*options.junit)) return;
  }
  if (options.format == CompareOptions::Format::json) return as_json();
  if (options.format == CompareOptions::Format::markdown) return as_text(*markdown_document(console.out));
  Terminal terminal(console.out, console.out_style);
  as_text(terminal);
}

ExitStatus compare_health(const CompareOptions& options, const Console& console,
                          const std::vector<const Analysis*>& base, const std::vector<const Analysis*>& now) {
  std::vector<CheckedDevice> devices;
  for (const Analysis* run : now)
    std::ranges::move(check_health(base, *run, options.threshold.value_or(0.1), options.filter),
                      std::back_inserter(devices));
  print_findings(
      options, console, devices, [&] { write_checks_json(console.out, devices); },
      [&](Document& document) { print_checks(document, devices, options.brief); });
  const auto any_is = [&](Outcome outcome) {
    return std::ranges::count(devices, outcome, &CheckedDevice::worst) > 0;
  };
  const auto has_passed = [](const CheckedDevice& device) {
    return std::ranges::count(device.checks, Outcome::passed, &Check::outcome) > 0;
  };
  if (any_is(Outcome::failed)) return ExitStatus::failed;
  return any_is(Outcome::undecided) || !std::ranges::all_of(devices, has_passed) ? ExitStatus::partial
                                                                                 : ExitStatus::done;
}

ExitStatus compare_explained(const CompareOptions& options, const Console& console,
                             const std::vector<StoredExplanation>& sides) {
  if (!options.now) throw InputError("NEW is required, since BASE is an explanation");
  if (sides.size() == 1) {
    throw InputError(printable(fmt::format(
        "'{}' is an explanation, and the other a measured result; compare two of one kind", sides[0].file)));
  }
  if (options.health) throw InputError("--health is for measured results, and these are explanations");
  const ExplainedChanges changes =
      compare_explanations(sides[0], sides[1], options.threshold.value_or(default_threshold), options.filter);
  print_findings(
      options, console, as_checks(changes), [&] { write_changes_json(console.out, changes); },
      [&](Document& document) { print_changes(document, changes, options.brief); });
  if (changes.worst() == Outcome::failed) return ExitStatus::failed;
  return changes.worst() == Outcome::undecided ? ExitStatus::partial : ExitStatus::done;
}

}  // namespace

ExitStatus compare(const CompareOptions& options, const Console& console) {
  SideReader reader;
  const std::vector<const Analysis*> base_runs = reader.read(options.base);
  const std::vector<const Analysis*> new_runs = options.now ? reader.read(*options.now) : base_runs;
  if (options.junit) require_output(*options.junit, reader.files, options.force);
  if (!reader.explanations.empty()) return compare_explained(options, console, reader.explanations);
  if (!options.now && base_runs.size() == 1 && base_runs[0]->fleets.empty())
    throw InputError(
        "NEW is required, unless BASE has three or more devices of a kind to hold against each other");
  if (!options.now || options.health || is_health_check(new_runs[0]->result))
    return compare_health(options, console, base_runs, new_runs);
  const ComparedSide base(base_runs);
  const ComparedSide now(new_runs);
  const Changes changes =
      compare_results(base, now, options.threshold.value_or(default_threshold), options.filter);
  require_common_cases(changes, options);
  print_findings(
      options, console, as_checks(changes), [&] { write_changes_json(console.out, changes); },
      [&](Document& document) { print_changes(document, changes, options.brief); });
  if (changes.has_regression()) return ExitStatus::failed;
  return changes.is_inconclusive() ? ExitStatus::partial : ExitStatus::done;
}

}  // namespace kapbench::results
