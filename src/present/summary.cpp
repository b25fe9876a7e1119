#include "present/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "present/fleet_summary.hpp"
#include "present/sheet_table.hpp"
#include "results/judge/analysis.hpp"
#include "results/judge/sentences.hpp"
#include "results/judge/wording.hpp"

namespace kapbench {
namespace {

void print_device_heading(Document& document, const Analysis& analysis, std::size_t device) {
  const Result& result = analysis.result;
  std::vector<std::string> hosts;
  std::vector<std::string> warnings;
  const DeviceRecord& first = result.devices[device];
  for (std::size_t record = device; record < result.devices.size(); ++record) {
    if (analysis.devices.counts_as[record] != device) continue;
    const DeviceRecord& part = result.devices[record];
    add_once(hosts, part.host);
    for (const std::string& warning : part.warnings) add_once(warnings, warning);
    if (part.build != first.build || part.facts.driver != first.facts.driver) {
      add_once(warnings, "these cases were not all measured with the same build and driver");
    }
  }
  std::vector<std::string> facts{"on " + listed(hosts, "and", 4),
                                 result.date.substr(0, result.date.find('T'))};
  if (!first.facts.driver.empty()) facts.push_back("driver " + first.facts.driver);
  facts.insert(facts.end(),
               {first.build.compiler, "Kokkos " + first.build.kokkos, "timed by " + first.facts.timer});
  document.title(analysis.devices.labels[device]);
  document.paragraph({join(facts), Tone::faint});
  for (const std::string& warning : warnings) document.item({"warning", Tone::unsure}, {warning});
}

std::string finding_line(const Finding& finding) {
  if (!finding.where.empty()) return in_words(finding.verdict) + " " + finding.where + ": " + finding.text;
  // Its tag is too short to spell it out.
  return finding.verdict == Verdict::not_applicable ? "not applicable: " + finding.text : finding.text;
}

void print_answer(Document& document, const Answer& answer, bool every_setting) {
  const Experiment& experiment = *answer.sheet->experiment;
  document.item(verdict_tag(answer.verdict), {answer.claim().says, Tone::strong});
  if (every_setting && answer.judgements.size() > 1) {
    for (const Judgement& judgement : answer.judgements) {
      document.item({}, {fmt::format("{} with {}: {}", in_words(judgement.verdict),
                                     setting_label(experiment, judgement.setting),
                                     describe_finding(experiment, answer.claim(), {&judgement}))});
    }
    return;
  }
  for (const Finding& finding : answer.findings) {
    document.item({}, {finding_line(finding)});
  }
}

void print_hierarchy(Document& document, const std::vector<MemoryLevel>& levels) {
  Table table{{{"level"}, {"size", true}, {"stated", true}, {"GB/s", true}, {"latency", true}}, {}};
  for (const MemoryLevel& level : levels) {
    std::string stated = level.stated ? format_bytes(level.stated->bytes) : "";
    if (level.stated && level.stated->instances > 1)
      stated = fmt::format("{} x {}", level.stated->instances, stated);
    // The knee of a curve is known to a few percent at best.
    const Index unit = level.bytes >= 10 * mib   ? mib
                       : level.bytes >= mib      ? mib / 4
                       : level.bytes >= 10 * kib ? kib
                                                 : 1;
    table.rows.push_back({{{level.name},
                           {level.bytes > 0 ? format_bytes((level.bytes + unit / 2) / unit * unit) : ""},
                           {stated, Tone::faint},
                           {level.bandwidth ? format_number(1e-9 / level.bandwidth->cost) : ""},
                           {level.latency ? format_seconds(level.latency->cost) : ""}}});
  }
  document.heading("Memory hierarchy", "the plateaus of the curves, and the size of one instance");
  document.gap();
  document.table(table);
}

/// A CPU's, where cores and nodes differ.
void print_ceilings(Document& document, std::vector<CeilingRecord> ceilings) {
  std::sort(ceilings.begin(), ceilings.end(), [](const CeilingRecord& left, const CeilingRecord& right) {
    return std::tie(left.level, left.node, left.cores) < std::tie(right.level, right.node, right.cores);
  });
  const auto differs = [&](const CeilingRecord& each) {
    return each.node || each.cores != ceilings[0].cores;
  };
  if (std::none_of(ceilings.begin(), ceilings.end(), differs)) return;
  Table table{{{"level"}, {"cores", true}, {"NUMA node", true}, {"GB/s", true}, {"in huge pages", true}}, {}};
  for (const CeilingRecord& ceiling : ceilings) {
    table.rows.push_back({{{ceiling.level},
                           {std::to_string(ceiling.cores)},
                           {ceiling.node ? std::to_string(*ceiling.node) : ""},
                           {format_number(ceiling.bytes_per_second / 1e9)},
                           {ceiling.huge_page_share ? format_percent(*ceiling.huge_page_share) : ""}}});
  }
  document.heading("Ceilings", "the most that each level gave, reads and writes together");
  document.gap();
  document.table(table);
}

/// After several screens of tables, the last screen has all the answers.
void print_recap(Document& document, const Analysis& analysis, const std::vector<const Sheet*>& sheets) {
  constexpr std::ptrdiff_t fewest_experiments = 3;
  const auto has_claims = [](const Sheet* sheet) { return !sheet->experiment->claims.empty(); };
  if (std::count_if(sheets.begin(), sheets.end(), has_claims) < fewest_experiments) return;
  document.heading("The answers in short", {});
  for (const Sheet* sheet : sheets) {
    if (!has_claims(sheet)) continue;
    document.gap();
    const Experiment& experiment = *sheet->experiment;
    document.paragraph({experiment.question.empty() ? experiment.name : experiment.question, Tone::strong});
    for (const Answer& answer : analysis.answers_of(*sheet)) {
      document.item(verdict_tag(answer.verdict), {answer.claim().says});
      if (answer.findings.size() > 1) {
        document.item({}, {answer.words(), Tone::faint});
      } else if (answer.verdict == Verdict::not_applicable) {
        document.item({}, {finding_line(answer.findings.front()), Tone::faint});
      }
    }
  }
}

void print_device(Terminal& terminal, const Analysis& analysis, std::size_t device,
                  const SummaryOptions& options) {
  std::vector<const Sheet*> sheets;
  for (const Sheet& sheet : analysis.sheets_of(device)) {
    if (options.shows(*sheet.experiment)) sheets.push_back(&sheet);
  }
  if (sheets.empty()) return;
  print_device_heading(terminal, analysis, device);
  for (const Sheet* sheet : sheets) {
    if (!options.tables && sheet->experiment->claims.empty()) continue;
    terminal.heading(sheet->experiment->name, sheet->experiment->question);
    if (options.tables) {
      print_sheet_table(terminal, *sheet);
      terminal.gap();
    }
    for (const Answer& answer : analysis.answers_of(*sheet))
      print_answer(terminal, answer, options.every_setting);
  }
  const auto hierarchy = analysis.hierarchies.find(device);
  if (hierarchy != analysis.hierarchies.end() && options.experiments.empty())
    print_hierarchy(terminal, hierarchy->second);
  if (options.tables && options.experiments.empty())
    print_ceilings(terminal, analysis.result.devices[device].ceilings);
  if (options.tables) print_recap(terminal, analysis, sheets);
}

/// One line for each device that has any of these cases.
void print_cases_by_device(Document& document, const Analysis& analysis, const Text& tag,
                           const std::string& remark,
                           const std::map<std::size_t, std::vector<std::string>>& names) {
  constexpr std::size_t most_devices = 50;
  const bool several = analysis.devices.distinct().size() > 1;
  std::size_t shown = 0;
  for (const auto& [device, cases] : names) {
    if (++shown > most_devices)
      return document.item({}, {"and on " + counted(names.size() - most_devices, "more device")});
    document.item(tag, {fmt::format("{}{}{}: {}", counted(cases.size(), "case"),
                                    several ? " on " + analysis.devices.labels[device] : "", remark,
                                    listed(cases, "and", 4))});
  }
}

void print_totals(Document& document, const Analysis& analysis) {
  const Result& result = analysis.result;
  std::map<Status, std::size_t> counts;
  std::map<std::size_t, std::vector<std::string>> failed;
  std::size_t unfinished = 0;
  std::size_t unverified = 0;
  for (const CaseResult& measured : result.cases) {
    if (has_mark(measured, "unfinished")) {
      ++unfinished;
      continue;
    }
    ++(has_mark(measured, "unverified") ? unverified : counts[measured.status]);
    if (measured.status == Status::failed)
      failed[analysis.devices.counts_as[measured.device]].push_back(measured.name);
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) {
    parts.push_back(
        fmt::format("{} {}", count, status == Status::ok ? "measured and verified" : to_string(status)));
  }
  if (unverified > 0) parts.push_back(fmt::format("{} measured but unverified", unverified));
  if (unfinished > 0) parts.push_back(fmt::format("{} unfinished", unfinished));
  document.heading(counted(result.cases.size(), "case"), join(parts));
  print_cases_by_device(document, analysis, {"failed", Tone::bad}, {}, failed);
  if (result.shard.count > 1) {
    document.item({"shard", Tone::unsure},
                  {fmt::format("This is shard {} of {}. `kapbench merge` joins it with the others.",
                               result.shard.index, result.shard.count)});
  }
  for (const MissingShards& missing : analysis.missing) {
    document.item(
        {"missing", Tone::bad},
        {fmt::format("shard{} {} of {} on {}{}", missing.shards.size() > 1 ? "s" : "",
                     listed_ranges(missing.shards), missing.count, analysis.devices.labels[missing.device],
                     missing.filter.empty() ? "" : ", with --filter " + missing.filter)});
  }
  if (result.runs.empty() && !result.pending.empty()) {
    document.item({"partial", Tone::bad}, {counted(result.pending.size(), "case") +
                                           (unfinished > 0 ? " did not finish: " : " did not run: ") +
                                           listed(result.pending, "and", 4)});
  }
  std::map<std::size_t, std::vector<std::string>> pending;
  for (const RunRecord& run : result.runs) {
    if (run.devices.empty()) continue;
    for (const std::string& name : run.pending)
      pending[analysis.devices.counts_as[run.devices.front()]].push_back(name);
  }
  print_cases_by_device(document, analysis, {"partial", Tone::bad}, " did not run", pending);
  std::map<std::size_t, std::vector<std::string>> doubled;
  for (const DoubledCase& twice : result.doubled)
    doubled[analysis.devices.counts_as[twice.device]].push_back(twice.name);
  print_cases_by_device(document, analysis, {"doubled", Tone::unsure},
                        " came more than once, and the best measurement counts", doubled);
}

}  // namespace

bool SummaryOptions::shows(const Experiment& experiment) const {
  return experiments.empty() ||
         std::find(experiments.begin(), experiments.end(), experiment.name) != experiments.end();
}

void print_summary(std::ostream& out, const Analysis& analysis, const TerminalStyle& style,
                   const SummaryOptions& options) {
  Terminal terminal(out, style);
  for (const std::size_t device : options.devices) print_device(terminal, analysis, device, options);
  if (options.devices.empty()) {
    std::set<std::size_t> in_fleets;
    for (const Fleet& fleet : analysis.fleets) in_fleets.insert(fleet.devices.begin(), fleet.devices.end());
    for (const std::size_t device : analysis.devices.distinct()) {
      if (!in_fleets.contains(device)) print_device(terminal, analysis, device, options);
    }
    for (const Fleet& fleet : analysis.fleets) print_fleet(terminal, analysis, fleet, options);
  }
  print_in_step(terminal, analysis, options);
  print_totals(terminal, analysis);
}

void print_summary(std::ostream& out, const Result& result, const TerminalStyle& style) {
  print_summary(out, Analysis(result), style);
}

}  // namespace kapbench
