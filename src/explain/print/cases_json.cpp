#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "explain/print/access.hpp"
#include "explain/print/cases.hpp"
#include "explain/print/index.hpp"
#include "explain/print/kernel.hpp"
#include "explain/print/patch.hpp"

namespace kapbench::explain {
namespace {

/// Rises whenever the same kernel gets other counts or times, so that `compare` blames no kernel for that.
constexpr int model_version = 2;

class CaseWriter {
 public:
  explicit CaseWriter(const KernelSettings& settings) : settings_(settings) {}

  experiment::Json write(const CaseReport& report) {
    const bool is_ok = report.index || (report.kernel && report.kernel->has_counts);
    experiment::Json json{
        {"name", report.name},
        {"experiment", report.experiment},
        {"params", params_to_json(report.params)},
        {"status", report.is_skipped || (report.kernel && report.kernel->ends && !is_ok) ? "skipped"
                   : is_ok                                                               ? "ok"
                                                                                         : "failed"},
        {"findings", experiment::Json::array()},
        {"advice", experiment::Json::array()},
        {"lines", experiment::Json::array()}};
    if (!is_ok)
      json["reason"] = !report.kernel        ? report.reason
                       : report.kernel->ends ? "none of its blocks ends within the budget"
                                             : "it never ends";
    if (report.kernel) add_kernel(json, *report.kernel);
    if (report.kernel) json["array_bytes"] = report.array_bytes;
    if (report.kernel) json["trials"] = trials_json(report.fixes);
    if (report.index) add_index(json, *report.index);
    return json;
  }

  experiment::Json sources = experiment::Json::array();

 private:
  void add_kernel(experiment::Json& json, const KernelReport& report) {
    for (const Finding& finding : report.findings) {
      json["findings"].push_back(place_json(finding.place));
      json["findings"].back().update({{"kind", kind_of(finding)}, {"message", finding.message}});
    }
    json["unjudged"] = report.unjudged;
    json["verified"] = report.verified;
    if (!report.has_counts) return;
    for (const LineReport& line : report.lines) json["lines"].push_back(kernel_line_json(line, report));
    json["copies"] = experiment::Json::array();
    for (const ParameterCopy& copy : report.copies) {
      json["copies"].push_back(place_json(copy.place));
      json["copies"].back().update(
          {{"parameter", copy.parameter}, {"bytes", copy.bytes}, {"sectors", whole(copy.sectors)}});
    }
    for (const auto& [name, count] : report.counters) json["counters"][name] = whole(count);
    json["shown"] = {{"headline", headline_of(report, settings_.device)},
                     {"basis", trim(basis_of(report) + " " + unjudged_in(report))},
                     {"worst_line", worst_line_of(report)}};
    if (has_time(report)) add_time(json, report);
    json["blocks"] = report.blocks;
    json["blocks_run"] = report.blocks_run;
    json["sampled"] = report.blocks_run < report.blocks;
    json["uncertainty"] = report.uncertainty;
    for (const auto& [name, amount] : report.resources) json["resources"][name] = whole(amount);
  }

  void add_time(experiment::Json& json, const KernelReport& report) {
    json["predicted_seconds"] = report.timing.seconds;
    json["limit"] = report.timing.limits[0].name;
    json["shown"].update({{"predicted_seconds", format_seconds(report.timing.seconds)},
                          {"utilization", utilization_of(report, settings_.device)},
                          {"advice", top_advice_of(report, settings_.device)}});
    for (const HardwareLimit& limit : report.timing.limits) {
      json["limits"][limit.name] = limit.seconds;
      json["shown"]["limits"][limit.name] = format_seconds(limit.seconds);
    }
    json["occupancy"] = {{"blocks", report.occupancy.blocks},
                         {"achieved_warps", report.occupancy.achieved_warps},
                         {"most_warps", whole(report.occupancy.most_warps)},
                         {"bound", bound_of(report.occupancy)}};
    for (const Advice& advice : report.advice) json["advice"].push_back(advice_json(advice, report));
  }

  experiment::Json advice_json(const Advice& advice, const KernelReport& report) {
    experiment::Json json{{"kind", kind_of(advice)}};
    json.update(place_json(advice.place));
    json.update({{"message", advice.message}, {"predicted_seconds", nullptr}, {"tried", advice.was_tried}});
    if (advice.predicted_seconds) json["predicted_seconds"] = *advice.predicted_seconds;
    if (!advice.array.empty()) json["array"] = advice.array;
    if (!advice.patch.empty()) json["patch"] = advice.patch;
    json["shown"]["gain"] = gain_of(advice, report);
    return json;
  }

  experiment::Json kernel_line_json(const LineReport& line, const KernelReport& report) {
    experiment::Json json = line_json(place_json(line.place), line.accesses, settings_.rules);
    if (has_time(report)) {
      json["seconds"] = line.seconds;
      json["shown"]["share"] = share_of(line, report);
    }
    const std::optional<Waiver> waiver = texts_.waiver_at(line.place);
    json["waived"] = waiver.has_value();
    if (waiver && waiver->limit) json["max_waste"] = *waiver->limit;
    return json;
  }

  /// The index stands as the one line of a source, so that a reader finds every case's accesses in one place.
  void add_index(experiment::Json& json, const IndexReport& report) {
    const std::string text = report.query.accesses[0].indexing.index.shown();
    json["lines"].push_back(
        line_json({{"file", "index"}, {"line", 1}, {"source", sources.size()}, {"text", text}},
                  report.accesses, report.query.rules));
    sources.push_back({{"file", "index"}, {"lines", experiment::Json::array({text})}});
    json["shown"]["headline"] = launch_sentence(report);
    json["blocks"] = report.query.scope().teams;
    json["sampled"] = !report.is_complete;
    json["index"] = index_json(report);
    json["index"].erase("reports");
  }

  experiment::Json place_json(const SourceLine& place) {
    const auto [entry, is_new] = positions_.try_emplace(place.path, sources.size());
    if (is_new) sources.push_back({{"file", place.file()}, {"lines", texts_.lines_of(place.path)}});
    return {{"file", place.file()},
            {"line", place.line},
            {"source", entry->second},
            {"text", texts_.text_of(place)}};
  }

  static experiment::Json line_json(experiment::Json json, const std::vector<AccessReport>& accesses,
                                    const Architecture& rules) {
    json.update(totals_json(totals_of(accesses), most_waste_of(accesses)));
    json.update(
        {{"accesses", experiment::Json::array()}, {"cause", ""}, {"fixes", experiment::Json::array()}});
    if (accesses.empty()) return json;
    for (const AccessReport& access : accesses) json["accesses"].push_back(access_json(access, rules));
    const auto worst =
        std::ranges::max_element(accesses, {}, [](const auto& each) { return each.totals.excess(); });
    const experiment::Json first = json["accesses"][worst - accesses.begin()];
    json.update({{"cause", first["cause"]}, {"fixes", first["fixes"]}});
    return json;
  }

  const KernelSettings& settings_;
  SourceTexts texts_;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace

experiment::Json cases_json(const std::vector<CaseReport>& cases, const CaseSettings& settings) {
  const Architecture& rules =
      settings.has_kernels || !settings.index_rules ? settings.kernels.rules : *settings.index_rules;
  experiment::Json json{{"explanation_version", 1},
                        {"model_version", model_version},
                        {"architecture", rules.name},
                        {"checked_against_counters", rules.has_counters},
                        {"geometry", geometry_json(rules.geometry)},
                        {"device", profile_to_json(settings.kernels.device)},
                        {"caveats", caveats_of(cases, settings)},
                        {"cases", experiment::Json::array()}};
  CaseWriter writer(settings.kernels);
  for (const CaseReport& report : cases) json["cases"].push_back(writer.write(report));
  json["sources"] = std::move(writer.sources);
  return json;
}

}  // namespace kapbench::explain
