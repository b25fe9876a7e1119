#include <iostream>

#include "cli/command.hpp"
#include "core/diagnostic.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "results/csv.hpp"
#include "results/result_file.hpp"

namespace kapbench::cli {
namespace {

ExitStatus export_results(const Arguments& arguments) {
  const std::string out = arguments.value("--out");
  if (arguments.has("--out")) require_new_file(out, arguments.has("--force"));
  std::vector<NamedResult> results;
  for (const std::string& file : arguments.values("RESULT")) {
    std::error_code ignored;
    if (std::filesystem::equivalent(file, out, ignored)) {
      throw InputError("--out would replace the result '" + printable(file) + "' with its own export");
    }
    results.push_back({file, read_result(file)});
  }
  const std::string chosen = arguments.value("--rows");
  const CsvRows rows = chosen == "samples"  ? CsvRows::samples
                       : chosen == "claims" ? CsvRows::claims
                                            : CsvRows::cases;
  if (arguments.has("--out")) {
    replace_file(out, [&](std::ostream& file) { write_csv(file, results, rows); });
  } else {
    write_csv(std::cout, results, rows);
  }
  return done;
}

const CommandRegistration export_registration({
    .name = "export",
    .summary = "Write results as tidy CSV, for pandas or a spreadsheet",
    .examples = {"kapbench export h100.json laptop.json --out cases.csv",
                 "kapbench export result.json --rows samples"},
    .options =
        {
            {"RESULT", "Files from run or merge", Arity::many, "RESULT.json", true},
            {"--rows",
             "What one row stands for; by default a case",
             Arity::one,
             "KIND",
             false,
             {"cases", "samples", "claims"}},
            {"--out", "The file to write; by default standard output", Arity::one, "FILE.csv"},
            {"--force", "Replace an existing file", Arity::flag},
        },
    .run = export_results,
});

}  // namespace
}  // namespace kapbench::cli
