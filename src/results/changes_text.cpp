#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "results/changes_output.hpp"
#include "results/fleet_summary.hpp"
#include "results/sheet_table.hpp"
#include "results/wording.hpp"

namespace kapbench {
namespace {

Text change_tag(Change change) {
  std::string words = to_string(change);
  std::replace(words.begin(), words.end(), '_', ' ');
  if (change == Change::slower || change == Change::newly_failing) return {words, Tone::bad};
  if (change == Change::faster || change == Change::newly_measured) return {words, Tone::good};
  return {words, change == Change::same ? Tone::faint : Tone::unsure};
}

/// What is compared: a rate or a latency if the case has one, or else its time.
std::string speed_of(const CaseResult& result) {
  if (result.status != Status::ok) return to_string(result.status);
  if (result.traffic.dependent_loads > 0) return format_seconds(result.seconds_per_load()) + "/load";
  if (const auto operations = static_cast<double>(result.traffic.operations); operations > 0)
    return format_number(operations / result.median_seconds.value / 1e9) + " Gop/s";
  return result.requested_bytes() > 0 ? format_rate(result.bytes_per_second())
                                      : format_seconds(result.median_seconds.value);
}

std::string ratio_text(double ratio) {
  return ratio >= 0.1 && ratio < 10 ? fmt::format("{:.2f}", ratio) : format_number(ratio);
}

void add_row(Table& table, const CaseChange& change) {
  const CaseResult& now = *change.cases.row->result;
  Table::Row& row = add_setting_row(table, *change.cases.row);
  row.cells.insert(row.cells.end(), {{speed_of(*change.cases.base)}, {speed_of(now)}});
  if (!change.speedup) {
    row.remark = change_tag(change.change);
    if (!now.reason.empty()) row.remark.text += ": " + now.reason;
    return;
  }
  row.cells.insert(
      row.cells.end(),
      {{ratio_text(change.speedup->value) + "x"},
       {ratio_text(change.speedup->low) + " to " + ratio_text(change.speedup->high), Tone::faint},
       change_tag(change.change)});
}

void print_tables(Document& document, const DeviceChanges& pair, bool only_changed) {
  for (auto next = pair.cases.begin(); next != pair.cases.end();) {
    const Sheet& sheet = *next->cases.sheet;
    Table table = table_of_settings(sheet);
    table.columns.insert(table.columns.end(),
                         {{"base", true}, {"new", true}, {"speedup", true}, {"interval"}, {"verdict"}});
    for (; next != pair.cases.end() && next->cases.sheet == &sheet; ++next) {
      const Change change = next->change;
      const bool is_quiet =
          change == Change::same || change == Change::undecided || change == Change::unmeasured;
      if (!only_changed || !is_quiet) add_row(table, *next);
    }
    if (table.rows.empty()) continue;
    document.heading(sheet.experiment->name, {});
    document.table(table);
  }
}

void print_facts(Document& document, const DeviceChanges& pair) {
  if (pair.facts.empty()) return document.paragraph({"The machine and the build are the same."});
  document.gap();
  for (const FactChange& fact : pair.facts) {
    const auto shown = [](const std::string& text) { return text.empty() ? "(none)" : text; };
    document.item({"differs", Tone::unsure},
                  {fmt::format("{}: {} -> {}", fact.what, shown(fact.base), shown(fact.now))});
  }
}

/// One line for the cases of an experiment that share a reason, so that a filtered run stays readable.
void print_unmatched(Document& document, const Text& tag, const std::vector<UnmatchedCase>& cases) {
  for (auto next = cases.begin(); next != cases.end();) {
    const UnmatchedCase& first = *next;
    std::vector<std::string> names;
    for (; next != cases.end() && next->result->experiment == first.result->experiment &&
           next->reason == first.reason;
         ++next) {
      names.push_back(next->result->name);
    }
    document.item(tag, {listed(names) + (first.reason.empty() ? "" : " (" + first.reason + ")")});
  }
}

void print_pair(Document& document, const Changes& changes, const DeviceChanges& pair, bool only_changed) {
  const std::string& base = changes.base->devices.labels[pair.devices.base];
  const std::string& now = changes.now->devices.labels[pair.devices.now];
  document.title(base == now ? now : now + " against " + base);
  document.paragraph({fmt::format("The base is of {}, the new result of {}.", changes.base->result.date,
                                  changes.now->result.date),
                      Tone::faint});
  if (pair.drift >= 0.005) {
    document.paragraph({fmt::format("Cases drift by about {} between these runs, which widens the intervals.",
                                    format_percent(pair.drift)),
                        Tone::faint});
  }
  print_facts(document, pair);
  print_tables(document, pair, only_changed);
  if (!pair.answers.empty()) document.heading("Answers that changed", {});
  for (const AnswerChange& answer : pair.answers) {
    document.item(verdict_tag(answer.now->verdict), {answer.now->claim().says});
    document.item({}, {fmt::format("in {}; in the base it {}", answer.now->sheet->experiment->name,
                                   answer.base->words()),
                       Tone::faint});
  }
  if (!pair.only_in_base.empty() || !pair.only_in_new.empty()) document.heading("Unmatched cases", {});
  print_unmatched(document, {"base only", Tone::unsure}, pair.only_in_base);
  print_unmatched(document, {"new only", Tone::unsure}, pair.only_in_new);
}

/// The failures, and then the slowdowns from the largest down.
void print_regressions(Document& document, const Changes& changes) {
  constexpr std::size_t most_lines = 20;
  std::multimap<double, std::string> lines;
  for (const DeviceChanges& pair : changes.pairs) {
    const std::string where =
        changes.pairs.size() > 1 ? " on " + changes.now->devices.labels[pair.devices.now] : "";
    const auto add_failure = [&](const CaseResult& result) {
      lines.emplace(0, result.name + where + ": " + result.reason);
    };
    for (const CaseChange& change : pair.cases) {
      const CaseResult& now = *change.cases.row->result;
      if (change.change == Change::newly_failing) add_failure(now);
      if (change.change != Change::slower) continue;
      const double ratio = change.speedup->value;
      lines.emplace(ratio, fmt::format("{}{} is {} the base", now.name, where, speed_phrase(ratio, ratio)));
    }
    for (const UnmatchedCase& added : pair.only_in_new) {
      if (added.result->status == Status::failed) add_failure(*added.result);
    }
  }
  std::size_t shown = 0;
  for (const auto& [ratio, line] : lines) {
    if (++shown > most_lines)
      return document.item({}, {fmt::format("and {} more", lines.size() - most_lines)});
    document.item({ratio == 0 ? "fails" : "slower", Tone::bad}, {line});
  }
}

void print_conclusion(Document& document, const Changes& changes) {
  std::vector<std::string> counts;
  counts.reserve(changes.counts.size() + 1);
  for (const auto& [change, count] : changes.counts)
    counts.push_back(fmt::format("{} {}", count, change_tag(change).text));
  std::size_t unmatched = 0;
  for (const DeviceChanges& pair : changes.pairs)
    unmatched += pair.only_in_base.size() + pair.only_in_new.size();
  if (unmatched > 0) counts.push_back(fmt::format("{} unmatched", unmatched));
  document.heading(changes.has_regression() ? "Regression" : "No regression",
                   fmt::format("{} (threshold {:g}%)", join(counts), 100 * changes.threshold));
  print_regressions(document, changes);
  for (const std::size_t device : changes.devices_only_in_base)
    document.item({"base only", Tone::unsure}, {changes.base->devices.labels[device]});
  for (const std::size_t device : changes.devices_only_in_new)
    document.item({"new only", Tone::unsure}, {changes.now->devices.labels[device]});
  if (changes.is_incomplete())
    document.item({"partial", Tone::bad}, {"The new result is partial, and lacks cases that the base has."});
}

}  // namespace

void print_changes(Document& document, const Changes& changes, bool only_changed) {
  for (const DeviceChanges& pair : changes.pairs) print_pair(document, changes, pair, only_changed);
  print_conclusion(document, changes);
}

}  // namespace kapbench
