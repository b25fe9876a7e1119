#include "results/compare/compare.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <iostream>

#include "cli/command.hpp"
#include "core/diagnostic.hpp"
#include "core/text.hpp"
#include "experiment/quantity.hpp"
#include "present/changes_output.hpp"
#include "present/markdown.hpp"
#include "present/terminal.hpp"
#include "results/file/result_file.hpp"

namespace kapbench::cli {
namespace {

double threshold(const Arguments& arguments) {
  try {
    return parse_fraction(arguments.value("--threshold", "5%"));
  } catch (const std::invalid_argument& error) {
    throw InputError(std::string("--threshold: ") + error.what());
  }
}

std::string output_format(const Arguments& arguments) {
  std::string chosen = arguments.value("--format", arguments.has("--json") ? "json" : "text");
  if (arguments.has("--json") && chosen != "json") throw InputError("--json contradicts --format " + chosen);
  return chosen;
}

/// A file, or the results in a folder.
std::vector<std::filesystem::path> result_files(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    const std::string name = entry.path().filename();
    if (lower_case(name).ends_with(".json") && !name.starts_with('.')) files.push_back(entry.path());
  }
  if (error || files.empty()) {
    throw InputError(
        {Diagnostic{{printable(path.string())},
                    error ? "cannot read it: " + error.message() : "this folder has no .json file"}});
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// Owns what its sides point into.
class SideReader {
 public:
  ComparedSide read(const std::string& path) {
    std::vector<const Analysis*> runs;
    for (const std::filesystem::path& file : result_files(path))
      runs.push_back(&analyses_.emplace_back(results_.emplace_back(read_result(file))));
    return ComparedSide(std::move(runs));
  }

 private:
  std::deque<Result> results_;
  std::deque<Analysis> analyses_;
};

/// A gate must not pass because it had nothing to look at.
void require_common_cases(const Changes& changes, const Arguments& arguments) {
  std::string hint;
  for (const DeviceChanges& pair : changes.pairs) {
    for (const CaseChange& change : pair.cases) {
      if (change.is_judged || change.change == Change::newly_failing) return;
      hint = " that is ok in both, with three samples or more";
    }
  }
  throw InputError(printable(fmt::format("'{}' and '{}' have no case in common{}", arguments.value("BASE"),
                                         arguments.value("NEW"), hint)));
}

ExitStatus compare(const Arguments& arguments) {
  const double limit = threshold(arguments);
  const std::string chosen = output_format(arguments);
  SideReader reader;
  const ComparedSide base = reader.read(arguments.value("BASE"));
  const ComparedSide now = reader.read(arguments.value("NEW"));
  const Changes changes = compare_results(base, now, limit, arguments.value("--filter"));
  require_common_cases(changes, arguments);
  if (chosen == "json") {
    write_changes_json(std::cout, changes);
  } else if (chosen == "markdown") {
    Markdown markdown(std::cout);
    print_changes(markdown, changes, arguments.has("--brief"));
  } else {
    Terminal terminal(std::cout, terminal_style(STDOUT_FILENO));
    print_changes(terminal, changes, arguments.has("--brief"));
  }
  if (changes.has_regression()) return failed;
  return changes.is_inconclusive() ? partial : done;
}

const CommandRegistration compare_registration({
    .name = "compare",
    .summary = "Compare two results case by case; exit 1 on a slowdown or a new failure, 3 if it cannot tell",
    .examples = {"kapbench compare before.json after.json",
                 "kapbench compare runs-before/ runs-after/ --filter window",
                 "kapbench compare before.json after.json --threshold 2% --brief --format markdown"},
    .options =
        {
            {"BASE", "The result to compare with, or a folder of repeated runs", Arity::one, "BASE.json",
             true},
            {"NEW", "The result in question, or a folder of repeated runs", Arity::one, "NEW.json", true},
            {"--threshold", "The change that counts as faster or slower; by default 5%", Arity::one,
             "PERCENT"},
            {"--filter", "Only the cases whose names match, as for run", Arity::one, "REGEX"},
            {"--format", "By default text", Arity::one, "FORMAT", false, {"text", "markdown", "json"}},
            {"--json", "The same as --format json", Arity::flag},
            {"--brief", "Leave the cases that show no change out of the tables", Arity::flag},
        },
    .run = compare,
});

}  // namespace
}  // namespace kapbench::cli
