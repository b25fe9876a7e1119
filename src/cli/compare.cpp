#include "results/commands/commands.hpp"

#include "cli/command.hpp"
#include "core/expression/quantity.hpp"

namespace kapbench::cli {
namespace {

results::CompareOptions::Format output_format(const Arguments& arguments) {
  using Format = results::CompareOptions::Format;
  const std::string chosen = arguments.value("--format", arguments.has("--json") ? "json" : "text");
  if (arguments.has("--json") && chosen != "json") throw InputError("--json contradicts --format " + chosen);
  return chosen == "json" ? Format::json : chosen == "markdown" ? Format::markdown : Format::text;
}

ExitStatus compare(const Arguments& arguments) {
  return results::compare({.base = arguments.value("BASE"),
                           .now = arguments.find("NEW"),
                           .health = arguments.has("--health"),
                           .threshold = arguments.parsed("--threshold", parse_fraction),
                           .filter = arguments.value("--filter"),
                           .format = output_format(arguments),
                           .brief = arguments.has("--brief"),
                           .junit = arguments.find("--junit"),
                           .force = arguments.has("--force")},
                          standard_console());
}

const CommandRegistration compare_registration({
    .name = "compare",
    .summary =
        "Compare two results or explanations; exit 1 on a slowdown or a new failure, 3 if it cannot tell",
    .examples = {"kapbench compare before.json after.json",
                 "kapbench compare baseline.json health.json --junit health.xml",
                 "kapbench explain mine.yaml --json | kapbench compare base.json /dev/stdin",
                 "kapbench compare fleet.json", "kapbench compare runs-before/ runs-after/ --filter window",
                 "kapbench compare before.json after.json --threshold 2% --brief --format markdown"},
    .options =
        {
            {"BASE",
             "The result to compare with, a folder of repeated runs, or what `explain --json` printed",
             Arity::one, "BASE.json", true},
            {"NEW",
             "The result in question, or a folder of repeated runs. Without it, BASE's devices are held "
             "against each other",
             Arity::one, "NEW.json"},
            {"--health",
             "Hold each device against the median of its kind in BASE, as is done for results of `health`",
             Arity::flag},
            {"--junit", "Also write the verdicts there, for CI", Arity::one, "FILE.xml"},
            {"--force", "Replace that file if it exists", Arity::flag},
            {"--threshold", "The change that counts as faster or slower; by default 5%, and 10% for health",
             Arity::one, "PERCENT"},
            {"--filter", "Only the cases whose names match, as for run", Arity::one, "REGEX"},
            {"--format", "By default text", Arity::one, "FORMAT", false, {"text", "markdown", "json"}},
            {"--json", "The same as --format json", Arity::flag},
            {"--brief", "Leave the cases that show no change out of the tables", Arity::flag},
        },
    .run = compare,
});

}  // namespace
}  // namespace kapbench::cli
