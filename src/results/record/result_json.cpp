#include "results/record/result_json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/lists.hpp"

namespace kapbench::results {
namespace {

Index as_count(const Json& value, const char* key, Index most = INT64_MAX) {
  if (!value.is_number_integer() || value.get<Index>() < 0 || value.get<Index>() > most) {
    throw std::invalid_argument(std::string("'") + key + "' is not a count");
  }
  return value.get<Index>();
}

/// The bounds are far outside any measurement, and narrow enough that no ratio of two times overflows.
bool is_time(double seconds) { return seconds > 1e-30 && seconds < 1e30; }

// `list_fields` names a record's keys once, for both `Encoder` and `Decoder`. An optional key is left out if
// its value is zero or empty, and a stored file may lack it.

template <class T, class Record>
concept Is = std::is_same_v<std::remove_const_t<T>, Record>;

void list_fields(auto& field, Is<device::Traffic> auto& traffic) {
  field("read_bytes", traffic.read_bytes);
  field("written_bytes", traffic.written_bytes);
  field("footprint_bytes", traffic.footprint_bytes);
  field("space", traffic.space);
  field("teams", traffic.teams);
  field("teams_share_footprint", traffic.teams_share_footprint);
  field.optional("table_bytes", traffic.table_bytes);
  field.optional("dependent_loads", traffic.dependent_loads);
  field.optional("crosses_link", traffic.crosses_link);
  field.optional("background_bytes", traffic.background_bytes);
  field.optional("operations", traffic.operations);
  field.optional("curve", traffic.curve);
}

void list_fields(auto& field, Is<device::access::Prediction> auto& prediction) {
  field("architecture", prediction.architecture);
  field("unit", prediction.unit);
  field("transactions", prediction.transactions);
  field("ideal_transactions", prediction.ideal_transactions);
  field("checked_against_counters", prediction.checked_against_counters);
}

void list_fields(auto& field, Is<StoredAdvice> auto& advice) {
  field("kind", advice.kind);
  field("file", advice.file);
  field("line", advice.line);
  field("message", advice.message);
  field.optional("predicted_seconds", advice.predicted_seconds);
}

void list_fields(auto& field, Is<CaseExplanation> auto& explanation) {
  field("device", explanation.device);
  field("predicted_seconds", explanation.predicted_seconds);
  field("limit", explanation.limit);
  field("counters", explanation.counters);
  field("advice", explanation.advice);
}

void list_fields(auto& field, Is<CaseResult> auto& result) {
  field("name", result.name);
  field("experiment", result.experiment);
  field("pattern", result.pattern);
  field("backend", result.backend);
  field.derived("device", result.device);
  field("ran_on", result.device);
  field("params", result.params);
  field("resolved", result.resolved);
  field("status", result.status);
  if (result.status != Status::ok) field("reason", result.reason);
}

/// An ok case has these too.
void list_measurement(auto& field, auto& result) {
  field("samples_seconds", result.samples_seconds);
  field.optional("samples_per_round", result.samples_per_round);
  field.optional("late_seconds", result.late_seconds);
  field.optional("alone_seconds", result.alone_seconds);
  field.optional("throttled_rounds", result.throttled_rounds);
  field("launches_per_sample", result.launches_per_sample);
  field("stopped_by", result.stopped_by);
  field("verified", result.verified);
  field("marks", result.marks);
  list_fields(field, result.traffic);
  field("level", result.level);
  field.optional("ceiling_bytes_per_second", result.ceiling_bytes_per_second);
  if (const std::optional<double> share = share_of_ceiling(result)) {
    field.derived("share_of_ceiling", *share);
  } else if (result.ceiling_bytes_per_second > 0) {
    field.derived("one_pass_seconds", result.one_pass_seconds());
  }
  field.optional("huge_page_share", result.huge_page_share);
  field.optional("prediction", result.prediction);
  field.optional("notes", result.notes);
  field.optional("resources", result.resources);
  field.optional("counters", result.counters);
  field.optional("explanation", result.explanation);
}

void list_fields(auto& field, Is<CeilingRecord> auto& ceiling) {
  field("level", ceiling.level);
  field.optional("cores", ceiling.cores);
  field.optional("node", ceiling.node);
  field("bytes_per_second", ceiling.bytes_per_second);
  field.optional("huge_page_share", ceiling.huge_page_share);
}

void list_fields(auto& field, Is<device::CacheLevel> auto& cache) {
  field("name", cache.name);
  field("bytes", cache.bytes);
  field("instances", cache.instances);
}

void list_fields(auto& field, Is<BuildFacts> auto& build) {
  field("version", build.version);
  field("commit", build.commit);
  field("compiler", build.compiler);
  field("flags", build.flags);
  field("kokkos", build.kokkos);
  field("kokkos_kernels", build.kokkos_kernels);
}

void list_fields(auto& field, Is<DeviceRecord> auto& device) {
  field("backend", device.facts.backend);
  field("name", device.facts.name);
  field("architecture", device.facts.architecture);
  field("is_gpu", device.facts.is_gpu);
  field("host", device.host);
  field("rank", device.rank);
  field("job", device.job);
  field("identifier", device.facts.identifier);
  field("driver", device.facts.driver);
  field("timer", device.facts.timer);
  field("thread_binding", device.facts.thread_binding);
  field("compute_units", device.facts.compute_units);
  field("threads_per_unit", device.facts.threads_per_unit);
  field("warp_size", device.facts.warp_size);
  field("line_bytes", device.facts.line_bytes);
  field("memory_bytes", device.facts.memory_bytes);
  field("scratch_bytes", device.facts.scratch_bytes);
  field("peak_bytes_per_second", device.facts.peak_bytes_per_second);
  field("caches", device.facts.caches);
  field("build", device.build);
  field("warnings", device.warnings);
  field.optional("readings", device.readings);
  field.optional("ranks_in_step", device.ranks_in_step);
  field.optional("ceilings", device.ceilings);
}

void list_fields(auto& field, Is<Shard> auto& shard) {
  field("index", shard.index);
  field("count", shard.count);
  require_valid(shard.index < shard.count, "a shard's index is not below the count");
}

void list_fields(auto& field, Is<RunRecord> auto& run) {
  field("date", run.date);
  field("devices", run.devices);
  field("experiments", run.experiments);
  field("shard", run.shard);
  field("planned_cases", run.planned_cases);
  field("pending", run.pending);
  field.optional("filter", run.filter);
}

// An enumeration's values in a file, in the order of their declaration.
std::vector<std::string> names_of(Status /*value*/) {
  return {to_string(Status::ok), to_string(Status::skipped), to_string(Status::failed)};
}
std::vector<std::string> names_of(device::access::Space /*value*/) { return {"global", "scratch"}; }
std::vector<std::string> names_of(device::Curve /*value*/) { return {"", "bandwidth", "latency"}; }

struct Encoder {
  Json& object;

  void operator()(const char* key, const auto& value) { object[key] = encode(value); }
  void derived(const char* key, const auto& value) { object[key] = value; }
  template <class T>
  void optional(const char* key, const T& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) (*this)(key, value);
    } else if (static_cast<bool>(value)) {
      (*this)(key, value);
    }
  }

  static Json encode(const experiment::Params& params) { return params_to_json(params); }
  template <class T>
  static Json encode(const T& value) {
    if constexpr (requires(Encoder field) { list_fields(field, value); }) {
      Json json;
      Encoder field{json};
      list_fields(field, value);
      return json;
    } else if constexpr (requires { value.has_value(); }) {
      return value ? encode(*value) : Json();
    } else if constexpr (requires { list_fields(std::declval<Encoder&>(), value.front()); }) {
      return transformed(value, [](const auto& item) { return encode(item); });
    } else if constexpr (std::is_enum_v<T>) {
      return names_of(value).at(static_cast<std::size_t>(value));
    } else {
      return value;
    }
  }
};

struct Decoder {
  const Json& object;

  void operator()(const char* key, auto& value) { decode(object.at(key), key, value); }
  void derived(const char* /*key*/, const auto& /*value*/) {}
  void optional(const char* key, auto& value) {
    if (object.contains(key)) (*this)(key, value);
  }

  static void decode(const Json& json, const char* /*key*/, experiment::Params& params) {
    params = experiment::params_from_json(json);
  }
  template <class T>
  static void decode(const Json& json, const char* key, T& value) {
    if constexpr (requires(Decoder field) { list_fields(field, value); }) {
      Decoder field{json};
      list_fields(field, value);
    } else if constexpr (requires { value.has_value(); }) {
      decode(json, key, value.emplace());
    } else if constexpr (requires { value.emplace_back(); }) {
      for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, key, value.emplace_back());
    } else if constexpr (std::is_enum_v<T>) {
      const std::vector<std::string> names = names_of(value);
      const auto name = std::ranges::find(names, json.get<std::string>());
      if (name == names.end()) throw std::invalid_argument(std::string("a case has an unknown ") + key);
      value = static_cast<T>(name - names.begin());
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      value = static_cast<T>(as_count(json, key, sizeof(T) < sizeof(Index) ? INT32_MAX : INT64_MAX));
    } else {
      json.get_to(value);
    }
  }
};

template <class Record>
Record decoded(const Json& json) {
  Record record;
  Decoder::decode(json, "", record);
  return record;
}

Estimate median_from_json(const Json& json, const std::vector<double>& samples) {
  const Json& interval = json.at("seconds_interval");
  const Estimate stored{json.at("median_seconds").get<double>(), interval.at(0).get<double>(),
                        interval.at(1).get<double>()};
  // A script that rescales the samples and their median may not know of the interval.
  const bool agrees = stored.low <= stored.value && stored.value <= stored.high;
  require_valid(agrees || !samples.empty(), "a case has no samples");
  const Estimate median = agrees ? stored : estimate_median(samples);
  require_valid(is_time(stored.value) && is_time(median.value) && is_time(median.high) && median.low >= 0,
                "a time is not a positive number of seconds");
  return median;
}

}  // namespace

Index count_at(const Json& json, const char* key) { return as_count(json.at(key), key); }

void put_estimate(Json& json, const char* key, const char* interval_key, const Estimate& estimate) {
  if (!std::isfinite(estimate.value + estimate.low + estimate.high)) return;
  json[key] = estimate.value;
  json[interval_key] = std::vector{estimate.low, estimate.high};
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json case_to_json(const CaseResult& result) {
  Json json = Json::object();
  // An ordered object copies all its values whenever it grows.
  json.get_ref<Json::object_t&>().reserve(48);
  Encoder field{json};
  list_fields(field, result);
  if (result.status != Status::ok) return json;
  put_estimate(json, "median_seconds", "seconds_interval", result.median_seconds);
  json["bytes_per_second"] = result.bytes_per_second();
  put_estimate(json, "bytes_per_second", "bytes_per_second_interval", result.rate());
  if (const auto loads = static_cast<double>(result.traffic.dependent_loads); loads > 0)
    put_estimate(json, "seconds_per_load", "seconds_per_load_interval", result.median_seconds / loads);
  if (result.traffic.background_bytes > 0)
    json["background_bytes_per_second"] = result.background_bytes_per_second();
  json["spread"] = result.median_seconds.spread();
  list_measurement(field, result);
  for (const auto& [name, value] : result.resources) {
    if (name != "occupancy" && value >= 0 && value < 0x1p53)
      json["resources"][name] = static_cast<Index>(value);
  }
  return json;
}

CaseResult case_from_json(const Json& json) {
  auto result = decoded<CaseResult>(json);
  if (result.status != Status::ok) return result;
  Decoder field{json};
  list_measurement(field, result);
  result.median_seconds = median_from_json(json, result.samples_seconds);
  require_valid(std::ranges::all_of(result.alone_seconds, is_time),
                "a time is not a positive number of seconds");
  Index in_rounds = 0;
  for (const Index samples : result.samples_per_round) {
    require_valid(samples > 0, "a round has no samples");
    in_rounds += std::min<Index>(samples, INT32_MAX);
  }
  // A script may have changed the number of samples.
  if (in_rounds != std::ssize(result.samples_seconds)) result.samples_per_round.clear();
  return result;
}

Json kept_time_to_json(const KeptTime& time) {
  Json json{{"ran_on", time.device}, {"name", time.name}};
  if (time.seconds) put_estimate(json, "median_seconds", "seconds_interval", *time.seconds);
  return json;
}

KeptTime kept_time_from_json(const Json& json) {
  KeptTime time{static_cast<std::size_t>(count_at(json, "ran_on")), json.at("name").get<std::string>(),
                std::nullopt};
  if (json.contains("median_seconds")) time.seconds = median_from_json(json, {});
  return time;
}

Json unfinished_to_json(const Unfinished& unfinished) {
  return {{"cases", transformed(unfinished.cases, case_to_json)},
          {"times", transformed(unfinished.times, kept_time_to_json)}};
}

Unfinished unfinished_from_json(const Json& json) {
  return {transformed(json.at("cases"), case_from_json), transformed(json.at("times"), kept_time_from_json)};
}

void read_plan(const Json& json, Result& result) {
  result.experiments = transformed(json.at("experiments"), experiment::experiment_from_json);
  Decoder field{json};
  field("planned_cases", result.planned_cases);
  field("pending", result.pending);
  field.optional("filter", result.filter);
  field.optional("seed", result.seed);
}

Json case_explanation_to_json(const CaseExplanation& explanation) { return Encoder::encode(explanation); }
CaseExplanation case_explanation_from_json(const Json& json) { return decoded<CaseExplanation>(json); }

Json ceiling_to_json(const CeilingRecord& ceiling) { return Encoder::encode(ceiling); }
CeilingRecord ceiling_from_json(const Json& json) { return decoded<CeilingRecord>(json); }

Json device_to_json(const DeviceRecord& device) { return Encoder::encode(device); }
DeviceRecord device_from_json(const Json& json) { return decoded<DeviceRecord>(json); }

Json shard_to_json(const Shard& shard) { return Encoder::encode(shard); }
Shard shard_from_json(const Json& json) { return decoded<Shard>(json); }

Json run_to_json(const RunRecord& run) { return Encoder::encode(run); }
RunRecord run_from_json(const Json& json) { return decoded<RunRecord>(json); }

}  // namespace kapbench::results
