#include "explain/print/cases.hpp"

#include <fmt/format.h>

#include <sstream>

#include "core/text.hpp"
#include "explain/print/access.hpp"
#include "explain/print/index.hpp"
#include "explain/print/kernel.hpp"
#include "explain/print/patch.hpp"
#include "results/print/terminal.hpp"

namespace kapbench::explain {
namespace {

std::vector<results::Text> row_of(const CaseReport& report, const DeviceProfile& device) {
  const results::Text name{report.name};
  if (report.index)
    return {name, {"-"}, {"-"}, {"index, " + format_waste(most_waste_of(report.index->accesses))}};
  if (!report.kernel) return {name, {"-"}, {"-"}, {report.is_skipped ? "skipped" : "not explained"}};
  const KernelReport& kernel = *report.kernel;
  if (!kernel.has_counts) return {name, {"-"}, {"-"}, {kernel.ends ? "skipped" : "never ends"}};
  if (!has_time(kernel)) return {name, {"-"}, {"-"}, {worst_line_of(kernel)}};
  return {name,
          {format_seconds(kernel.timing.seconds)},
          {kernel.timing.limits[0].name},
          {worst_line_of(kernel)},
          {top_advice_of(kernel, device)}};
}

}  // namespace

std::string caveats_of(const std::vector<CaseReport>& cases, const CaseSettings& settings) {
  const Architecture& rules = settings.kernels.rules;
  const DeviceProfile& device = settings.kernels.device;
  std::vector<std::string> sentences;
  if (settings.has_kernels) {
    sentences.push_back(fmt::format(
        "The counts follow the rules of {}, which are {}checked against counters. The times are a "
        "model's; `kapbench run` measures.",
        rules.name, rules.has_counters ? "" : "not "));
    if (!device.architecture.starts_with("sm"))
      sentences.emplace_back(
          "The kernel is counted as NVIDIA's GPUs run it, so for this one they are rough.");
    if (!device.assumed.empty())
      sentences.push_back("The survey lacks " + listed(device.assumed, "and", 3) +
                          ", which are scaled from the H100's.");
  }
  if (std::string note = untried_note(cases, settings.effort); !note.empty())
    sentences.push_back(std::move(note));
  const auto index =
      std::ranges::find_if(cases, [](const CaseReport& each) { return each.index.has_value(); });
  if (index != cases.end()) {
    const Architecture& own = index->index->query.rules;
    sentences.push_back(
        fmt::format("An index is counted for {}, and gets no time; `kapbench run` measures it. {}", own.name,
                    index_caveats(own)));
  }
  if (std::ranges::any_of(cases, [](const CaseReport& each) { return each.params.is("teams", "full"); }))
    sentences.push_back("`teams: full` fills an " + device.name + "; --device names another GPU.");
  return join(sentences, " ");
}

std::string case_text(const CaseReport& report, const CaseSettings& settings, bool is_alone,
                      SourceTexts& texts) {
  const std::string heading = printable(report.name) + '\n';
  if (report.kernel) return heading + kernel_text(*report.kernel, settings.kernels, is_alone, texts);
  if (report.index) return heading + index_text(*report.index, 2, is_alone);
  return heading + (report.is_skipped ? "  Skipped: " : "  Not explained: ") +
         printable_lines(report.reason) + '\n';
}

std::string cases_table(const std::vector<CaseReport>& cases, const CaseSettings& settings) {
  results::Table table{{{"case"}, {"predicted", true}, {"limit"}, {"worst line"}, {"advice"}}, {}};
  for (const CaseReport& each : cases) table.rows.push_back({row_of(each, settings.kernels.device)});
  std::ostringstream text;
  results::Terminal(text, {}).table(table);
  return text.str();
}

}  // namespace kapbench::explain
