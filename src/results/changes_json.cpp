#include <nlohmann/json.hpp>
#include <ostream>

#include "results/changes_output.hpp"
#include "results/result_json.hpp"

namespace kapbench {
namespace {

Json side_to_json(const CaseResult& result) {
  Json json;
  json["status"] = to_string(result.status);
  json["resolved"] = params_to_json(result.resolved);
  if (result.status == Status::ok) {
    json["median_seconds"] = result.median_seconds.value;
    json["bytes_per_second"] = result.bytes_per_second();
  } else {
    json["reason"] = result.reason;
  }
  return json;
}

Json change_to_json(const CaseChange& change, std::size_t pair) {
  const CaseResult& now = *change.cases.row->result;
  Json json;
  json["pair"] = pair;
  json["name"] = now.name;
  json["experiment"] = now.experiment;
  json["params"] = params_to_json(now.params);
  json["verdict"] = to_string(change.change);
  if (change.speedup) put_estimate(json, "ratio", "ratio_interval", *change.speedup);
  json["base"] = side_to_json(*change.cases.base);
  json["new"] = side_to_json(now);
  return json;
}

Json pair_to_json(const Changes& changes, const DeviceChanges& pair) {
  Json json;
  json["base"] = changes.base->devices.labels[pair.devices.base];
  json["new"] = changes.now->devices.labels[pair.devices.now];
  json["drift"] = pair.drift;
  json["differences"] = Json::array();
  json["answers"] = Json::array();
  for (const FactChange& fact : pair.facts) {
    Json& entry = json["differences"].emplace_back();
    entry["what"] = fact.what;
    entry["base"] = fact.base;
    entry["new"] = fact.now;
  }
  for (const AnswerChange& answer : pair.answers) {
    Json& entry = json["answers"].emplace_back();
    entry["experiment"] = answer.now->sheet->experiment->name;
    entry["says"] = answer.now->claim().says;
    entry["base"] = to_string(answer.base->verdict);
    entry["new"] = to_string(answer.now->verdict);
  }
  return json;
}

void add_unmatched(Json& list, const std::vector<UnmatchedCase>& cases, const char* side, std::size_t pair) {
  for (const UnmatchedCase& unmatched : cases) {
    Json& entry = list.emplace_back();
    entry["pair"] = pair;
    entry["name"] = unmatched.result->name;
    entry["only_in"] = side;
    entry["status"] = to_string(unmatched.result->status);
    if (!unmatched.reason.empty()) entry["reason"] = unmatched.reason;
  }
}

void add_devices(Json& list, const Analysis& analysis, const std::vector<std::size_t>& devices,
                 const char* side) {
  for (const std::size_t device : devices) {
    Json& entry = list.emplace_back();
    entry["label"] = analysis.devices.labels[device];
    entry["only_in"] = side;
  }
}

}  // namespace

void write_changes_json(std::ostream& out, const Changes& changes) {
  Json json;
  json["threshold"] = changes.threshold;
  json["regression"] = changes.has_regression();
  json["partial"] = changes.is_incomplete();
  for (int at = 0; at <= static_cast<int>(Change::unmeasured); ++at)
    json["counts"][to_string(static_cast<Change>(at))] = 0;
  for (const auto& [change, count] : changes.counts) json["counts"][to_string(change)] = count;
  for (const char* list : {"pairs", "cases", "unmatched", "unmatched_devices"}) json[list] = Json::array();
  for (std::size_t at = 0; at < changes.pairs.size(); ++at) {
    const DeviceChanges& pair = changes.pairs[at];
    json["pairs"].push_back(pair_to_json(changes, pair));
    for (const CaseChange& change : pair.cases) json["cases"].push_back(change_to_json(change, at));
    add_unmatched(json["unmatched"], pair.only_in_base, "base", at);
    add_unmatched(json["unmatched"], pair.only_in_new, "new", at);
  }
  add_devices(json["unmatched_devices"], *changes.base, changes.devices_only_in_base, "base");
  add_devices(json["unmatched_devices"], *changes.now, changes.devices_only_in_new, "new");
  out << json_text(json, 2) << '\n';
}

}  // namespace kapbench
