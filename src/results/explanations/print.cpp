#include "results/explanations/print.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "results/judge/wording.hpp"

namespace kapbench::results {
namespace {

std::string verdict_words(ExplainedChange::Verdict verdict) {
  return replace_all(to_string(verdict), "_", " ");
}

std::string growth_words(const FigureChange& figure) {
  if (figure.base == 0) return "new";
  const double ratio = figure.now / figure.base;
  if (ratio >= 2) return format_number(ratio) + "x";
  return (ratio > 1 ? "+" : "-") + format_percent(std::abs(ratio - 1));
}

/// The figures that differ as far as they are shown.
Table table_of_figures(const ExplainedChange& change) {
  Table table{{{"figure"}, {"base", true}, {"new", true}, {"change", true}}, {}};
  for (const FigureChange& figure : change.figures) {
    const std::string base = figure.gauge->text(figure.base);
    const std::string now = figure.gauge->text(figure.now);
    if (base == now && !figure.fails) continue;
    table.rows.push_back({{{figure.gauge->label},
                           {base},
                           {now},
                           {growth_words(figure), figure.fails ? Tone::bad : Tone::plain}}});
  }
  return table;
}

void print_explained_case(Document& document, const ExplainedChange& change, const Table& figures) {
  document.heading(change.name(), verdict_words(change.verdict));
  if (!change.edits.empty()) document.paragraph({"Edited: " + join(change.edits) + "."});
  for (const std::string& reason : change.reasons)
    document.paragraph({capitalised(reason) + (reason.ends_with('.') ? "" : ".")});
  if (!figures.rows.empty()) document.table(figures);
}

void print_explained_verdict(Document& document, const ExplainedChanges& changes) {
  std::map<ExplainedChange::Verdict, std::size_t, std::greater<>> counts;
  for (const ExplainedChange& change : changes.cases) ++counts[change.verdict];
  const auto words = [](const auto& entry) {
    return fmt::format("{} {}", entry.second, verdict_words(entry.first));
  };
  const Outcome worst = changes.worst();
  document.heading(
      worst == Outcome::failed      ? "Regression"
      : worst == Outcome::undecided ? "Cannot tell"
                                    : "No regression",
      fmt::format("{}, at a threshold of {:g}%", join(transformed(counts, words)), 100 * changes.threshold));
}

Json stored_finding_json(const StoredFinding* finding) {
  return {{"kind", finding->kind},
          {"file", finding->file},
          {"line", finding->line},
          {"message", finding->message}};
}

Json stored_side_json(const StoredCase* side) {
  if (side == nullptr) return nullptr;
  Json json{{"name", side->name}, {"status", to_string(side->status)}};
  for (const auto& [key, value] : side->figures)
    json[key] = key != "predicted_seconds" && value < 0x1p53 ? Json(static_cast<Index>(value)) : Json(value);
  return json;
}

Json explained_change_json(const ExplainedChange& change) {
  Json json{{"name", change.name()},
            {"verdict", to_string(change.verdict)},
            {"reasons", change.reasons},
            {"edits", change.edits},
            {"new_findings", transformed(change.new_findings, stored_finding_json)},
            {"failing", Json::array()}};
  for (const FigureChange& figure : change.figures) {
    if (figure.fails) json["failing"].push_back(figure.gauge->key);
    if (figure.gauge->role == Gauge::Role::time) json["time_ratio"] = figure.now / figure.base;
  }
  json["base"] = stored_side_json(change.base);
  json["new"] = stored_side_json(change.now);
  return json;
}

}  // namespace

void print_changes(Document& document, const ExplainedChanges& changes, bool only_changed) {
  document.title(fmt::format("Predicted for an {} ({})", changes.now.device, changes.now.architecture));
  for (const std::string& note : changes.notes) document.item({"note", Tone::unsure}, {note});
  std::vector<std::string> unchanged;
  for (const ExplainedChange& change : changes.cases) {
    if (only_changed && change.verdict == ExplainedChange::Verdict::same) continue;
    const Table figures = table_of_figures(change);
    if (figures.rows.empty() && change.reasons.empty() && change.edits.empty()) {
      unchanged.push_back(change.name());
    } else {
      print_explained_case(document, change, figures);
    }
  }
  if (!unchanged.empty()) document.heading("Unchanged", listed(unchanged));
  print_explained_verdict(document, changes);
}

void write_changes_json(std::ostream& out, const ExplainedChanges& changes) {
  const Json json{{"threshold", changes.threshold},
                  {"regression", changes.worst() == Outcome::failed},
                  {"inconclusive", changes.worst() == Outcome::undecided},
                  {"device", changes.now.device},
                  {"notes", changes.notes},
                  {"cases", transformed(changes.cases, explained_change_json)}};
  out << json_text(json, 2) << '\n';
}

std::vector<CheckedDevice> as_checks(const ExplainedChanges& changes) {
  const auto as_check = [](const ExplainedChange& change) {
    return Check{change.name(), change.outcome(), join(change.reasons, "; ")};
  };
  return {{changes.now.device, "predicted", transformed(changes.cases, as_check)}};
}

}  // namespace kapbench::results
