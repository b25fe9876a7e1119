#include "batch/journal.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

#include "experiment/limits.hpp"
#include "results/result_json.hpp"

namespace kapbench {
namespace {

constexpr int journal_version = 1;

std::string as_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json parse_line(std::string_view line) {
  return Json::parse(line, [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    if (depth > limits::nesting) throw std::invalid_argument("it is nested too deeply");
    return true;
  });
}

class Reader {
 public:
  explicit Reader(Journal& journal) : journal_(journal) {}

  void read_start(const Json& json) {
    if (json.at("kapbench_journal") != journal_version) throw std::invalid_argument("its format is newer");
    Result& result = journal_.result.emplace();
    result.date = json.at("date").get<std::string>();
    result.shard = shard_from_json({{"index", json.at("shard")}, {"count", json.at("shards")}});
    result.planned_cases = count_at(json, "planned_cases");
    result.pending = json.at("pending").get<std::vector<std::string>>();
    for (const Json& device : json.at("devices")) result.devices.push_back(device_from_json(device));
    for (const Json& each : json.at("experiments")) result.experiments.push_back(experiment_from_json(each));
    for (const Experiment& experiment : result.experiments) experiments_.insert(experiment.name);
    for (const Json& each : json.at("cases")) add_case(each);
  }

  void read_record(const Json& json) {
    std::vector<DeviceRecord>& devices = journal_.result->devices;
    if (json.contains("case")) return add_case(json.at("case"));
    if (json.contains("fault")) {
      return journal_.faults.push_back({known_device(json.at("on")), json.at("fault").get<std::string>()});
    }
    DeviceRecord device = device_from_json(json.at("device"));
    if (json.at("at") == devices.size()) return devices.push_back(std::move(device));
    devices[known_device(json.at("at"))] = std::move(device);
  }

 private:
  std::size_t known_device(const Json& position) const {
    if (!position.is_number_unsigned() || position.get<std::size_t>() >= journal_.result->devices.size()) {
      throw std::invalid_argument("it names an unknown device");
    }
    return position.get<std::size_t>();
  }

  void add_case(const Json& json) {
    CaseResult result = case_from_json(json);
    known_device(result.device);
    if (!experiments_.contains(result.experiment))
      throw std::invalid_argument("it names an unknown experiment");
    if (seen_.emplace(result.backend, result.name).second)
      journal_.result->cases.push_back(std::move(result));
  }

  Journal& journal_;
  std::set<std::string> experiments_;
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace

Journal parse_journal(std::string_view text) {
  Journal journal;
  Reader reader(journal);
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1)) {
    const bool first = journal.whole_bytes == 0;
    const std::string_view line = text.substr(journal.whole_bytes, end - journal.whole_bytes);
    journal.whole_bytes = end + 1;
    try {
      first ? reader.read_start(parse_line(line)) : reader.read_record(parse_line(line));
    } catch (const std::exception&) {
      if (first) throw std::invalid_argument("its first line is damaged, foreign or of a newer format");
      ++journal.damaged_lines;
    }
  }
  return journal;
}

std::string start_record(const Result& so_far) {
  Json json{{"kapbench_journal", journal_version},
            {"date", so_far.date},
            {"shard", so_far.shard.index},
            {"shards", so_far.shard.count},
            {"planned_cases", so_far.planned_cases}};
  const auto list = [](const auto& items, const auto& to_json) {
    Json array = Json::array();
    for (const auto& item : items) array.push_back(to_json(item));
    return array;
  };
  json["devices"] = list(so_far.devices, device_to_json);
  json["experiments"] = list(so_far.experiments, experiment_to_json);
  json["pending"] = so_far.pending;
  json["cases"] = list(so_far.cases, [](const CaseResult& result) { return case_to_json(result); });
  return as_line(json);
}

std::string device_record(std::size_t position, const DeviceRecord& device) {
  return as_line({{"at", position}, {"device", device_to_json(device)}});
}

std::string case_record(const CaseResult& result) { return as_line({{"case", case_to_json(result)}}); }

std::string fault_record(const Fault& fault) {
  return as_line({{"fault", fault.name}, {"on", fault.device}});
}

}  // namespace kapbench
