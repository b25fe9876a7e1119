// A stored explanation, and all that `compare` does with it.

#include <nlohmann/json.hpp>
#include <sstream>

#include "fuzz/fuzzer.hpp"
#include "results/explanations/print.hpp"
#include "results/file/result_file.hpp"

namespace kapbench::fuzz {
namespace {

/// A side that differs in every figure, and has lost its findings.
results::StoredExplanation improved(results::StoredExplanation explanation) {
  for (results::StoredCase& each : explanation.cases) {
    each.findings.clear();
    for (auto& [key, figure] : each.figures) figure /= 3;
  }
  return explanation;
}

results::Outcome compare_and_print(const results::StoredExplanation& base,
                                   const results::StoredExplanation& now) {
  const results::ExplainedChanges changes = compare_explanations(base, now, 0.05, "");
  std::ostringstream text;
  print_changes(*results::markdown_document(text), changes, false);
  check(text.str().find('\x1b') == std::string::npos, "a file cannot steer a terminal");
  std::ostringstream json;
  write_changes_json(json, changes);
  check(results::Json::accept(json.str()), "the output is JSON");
  return changes.worst();
}

void read_and_compare(const std::string& path) {
  try {
    results::read_result(path);
  } catch (const results::IsExplanation& found) {
    const results::StoredExplanation stored = results::explanation_from_json(*found.document, path);
    check(compare_and_print(stored, stored) != results::Outcome::failed, "nothing regresses against itself");
    check(compare_and_print(stored, improved(stored)) != results::Outcome::failed, "nor does a better one");
    compare_and_print(improved(stored), stored);
  }
}

}  // namespace

void test(std::string_view input) {
  const File file("explanation.json", input);
  try {
    read_and_compare(file.path());
  } catch (const InputError&) {
    return;
  }
}

}  // namespace kapbench::fuzz
