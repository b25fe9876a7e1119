#include "results/explanations/stored_explanation.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "results/file/result_file.hpp"

namespace kapbench::results {
namespace {

constexpr Index newest_explanation_version = 1;

/// The bounds are far outside any prediction, and narrow enough that no ratio overflows.
double amount_at(const Json& json, const char* key) {
  const double amount = json.at(key).get<double>();
  if (amount != 0 && (amount < 1e-30 || amount > 1e30))
    throw std::invalid_argument(fmt::format("'{}' is not an amount", key));
  return amount;
}

const Json::array_t& list_at(const Json& json, const char* key) {
  return json.at(key).get_ref<const Json::array_t&>();
}

void read_kernel_figures(const Json& json, std::map<std::string, double>& figures) {
  const auto add_up = [&](const char* figure, const char* part, std::initializer_list<const char*> keys) {
    const auto has = [&](const char* key) { return json.contains(part) && json.at(part).contains(key); };
    if (!std::ranges::all_of(keys, has)) return;
    for (const char* key : keys) figures[figure] += amount_at(json.at(part), key);
  };
  add_up("sectors", "counters", {"read_sectors", "write_sectors", "atomic_sectors"});
  add_up("wavefronts", "counters", {"read_wavefronts", "write_wavefronts"});
  add_up("memory_bytes", "counters", {"memory_read_bytes", "memory_written_bytes"});
  add_up("instructions", "counters", {"instructions"});
  add_up("spill_bytes", "resources", {"spill_store_bytes", "spill_load_bytes"});
  for (const char* key : {"registers", "local_bytes", "static_shared_bytes", "blocks_per_multiprocessor"})
    add_up(key, "resources", {key});
  if (!json.contains("predicted_seconds") || json.at("predicted_seconds").is_null()) return;
  figures["predicted_seconds"] = amount_at(json, "predicted_seconds");
  require_valid(figures["predicted_seconds"] > 0, "a time is not a positive number of seconds");
}

void read_index_figures(const Json& json, std::map<std::string, double>& figures) {
  // Where an architecture has no sectors, lines take their place.
  figures = {{"sectors", 0}, {"wavefronts", 0}};
  for (const Json& line : list_at(json, "lines")) {
    for (const Json& access : list_at(line, "accesses"))
      figures[access.at("unit") == "wavefronts" ? "wavefronts" : "sectors"] +=
          amount_at(access, "transactions");
  }
}

void read_stored_accesses(const Json& json, StoredCase& stored) {
  std::map<std::string, std::pair<double, double>> sums;
  for (const Json& line : list_at(json, "lines")) {
    for (const Json& access : list_at(line, "accesses")) {
      if (!access.contains("ideal_transactions")) continue;
      auto& [transactions, ideal] = sums[access.at("unit").get<std::string>()];
      transactions += amount_at(access, "transactions");
      ideal += amount_at(access, "ideal_transactions");
      if (access.value("space", "") == "global" && access.at("access") != "read")
        stored.written_arrays.insert(access.at("array").get<std::string>());
    }
  }
  for (const auto& [unit, sum] : sums) {
    if (sum.second > 0) stored.waste[unit] = sum.first / sum.second;
  }
}

StoredFinding stored_finding(const Json& json) {
  return {json.at("kind"), json.at("file"), count_at(json, "line"), json.at("text"), json.at("message")};
}

Status stored_status(const Json& json) {
  for (const Status status : {Status::ok, Status::skipped, Status::failed}) {
    if (json.at("status") == to_string(status)) return status;
  }
  throw std::invalid_argument("a case has an unknown status");
}

StoredCase stored_case(const Json& json) {
  StoredCase stored{json.at("name"),
                    json.at("experiment"),
                    experiment::params_from_json(json.at("params")),
                    stored_status(json),
                    json.value("reason", ""),
                    json.contains("index"),
                    transformed(list_at(json, "findings"), stored_finding)};
  if (json.contains("unjudged")) json.at("unjudged").get_to(stored.unjudged);
  if (json.contains("uncertainty")) stored.uncertainty = amount_at(json, "uncertainty");
  if (stored.status == Status::ok)
    (stored.is_index ? read_index_figures : read_kernel_figures)(json, stored.figures);
  if (stored.status == Status::ok) read_stored_accesses(json, stored);
  if (json.contains("array_bytes")) json.at("array_bytes").get_to(stored.array_bytes);
  return stored;
}

/// The same text for the same values, in whatever order a script has left their keys.
std::string canonical_text(const Json& json) {
  return nlohmann::json(json).dump(-1, ' ', false, Json::error_handler_t::replace);
}

StoredExplanation read_explanation(const Json& json, const std::string& file) {
  StoredExplanation stored{file, json.at("device").at("name"), json.at("architecture")};
  Json geometry = json.at("geometry");
  // The first release had only NVIDIA's warps.
  if (!geometry.contains("warp_size")) geometry["warp_size"] = 32;
  stored.geometry = canonical_text(geometry);
  stored.profile = canonical_text(json.at("device"));
  if (json.contains("model_version")) stored.model_version = count_at(json, "model_version");
  std::set<std::string> names;
  for (const Json& each : list_at(json, "cases")) {
    const StoredCase& added = stored.cases.emplace_back(stored_case(each));
    if (!names.insert(added.name).second)
      throw std::invalid_argument("it has " + quote(added.name) + " twice");
    stored.tells_unjudged &= added.status != Status::ok || added.is_index || each.contains("unjudged");
  }
  return stored;
}

}  // namespace

StoredExplanation explanation_from_json(const Json& json, const std::string& file) {
  const SourcePosition position{printable(file)};
  try {
    const Index version = count_at(json, "explanation_version");
    if (version <= newest_explanation_version) return read_explanation(json, file);
  } catch (const std::bad_alloc&) {
    throw;  // no fault of the file's
  } catch (const std::exception& error) {
    throw InputError(position, printable("the explanation is damaged: " + plain_cause(error.what())));
  }
  throw InputError(position, "its explanation_version is newer than this kapbench reads; upgrade kapbench");
}

}  // namespace kapbench::results
