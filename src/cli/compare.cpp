#include "results/compare.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "cli/command.hpp"
#include "core/diagnostic.hpp"
#include "core/text.hpp"
#include "experiment/quantity.hpp"
#include "results/changes_output.hpp"
#include "results/markdown.hpp"
#include "results/result_file.hpp"
#include "results/terminal.hpp"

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

/// A gate must not pass because it had nothing to look at.
void require_common_cases(const Changes& changes, const Arguments& arguments) {
  std::string hint;
  for (const DeviceChanges& pair : changes.pairs) {
    for (const CaseChange& change : pair.cases) {
      if (change.is_judged || change.change == Change::newly_failing) return;
      hint = " that is ok in both, with three samples or more";
    }
    for (const UnmatchedCase& unmatched : pair.only_in_new) {
      if (hint.empty() && !unmatched.reason.empty())
        hint = "; in " + unmatched.result->name + ", " + unmatched.reason;
    }
  }
  throw InputError(printable(fmt::format("'{}' and '{}' have no case in common{}", arguments.value("BASE"),
                                         arguments.value("NEW"), hint)));
}

ExitStatus compare(const Arguments& arguments) {
  const double limit = threshold(arguments);
  const std::string chosen = output_format(arguments);
  const Result base = read_result(arguments.value("BASE"));
  const Result now = read_result(arguments.value("NEW"));
  const Analysis base_analysis(base);
  const Analysis new_analysis(now);
  const Changes changes = compare_results(base_analysis, new_analysis, limit);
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
  return changes.is_incomplete() ? partial : done;
}

const CommandRegistration compare_registration({
    .name = "compare",
    .summary = "Compare two results case by case; exit 1 on a slowdown or a new failure",
    .examples = {"kapbench compare before.json after.json",
                 "kapbench compare before.json after.json --threshold 2% --brief --format markdown"},
    .options =
        {
            {"BASE", "The result to compare with", Arity::one, "BASE.json", true},
            {"NEW", "The result in question", Arity::one, "NEW.json", true},
            {"--threshold", "The change that counts as faster or slower; by default 5%", Arity::one,
             "PERCENT"},
            {"--format", "By default text", Arity::one, "FORMAT", false, {"text", "markdown", "json"}},
            {"--json", "The same as --format json", Arity::flag},
            {"--brief", "Leave the cases that are the same or undecided out of the tables", Arity::flag},
        },
    .run = compare,
});

}  // namespace
}  // namespace kapbench::cli
