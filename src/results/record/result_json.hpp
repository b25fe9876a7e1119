#pragma once

#include "experiment/serialize.hpp"
#include "results/record/result.hpp"

namespace kapbench::results {

using experiment::Json;

// These are the parts of a result file. Reading throws std::exception for what writing could not have
// produced.

/// Reads an integer that is not negative. The JSON library alone would turn any number into an integer.
Index count_at(const Json& json, const char* key);

Json case_to_json(const CaseResult& result);
CaseResult case_from_json(const Json& json);

Json case_explanation_to_json(const CaseExplanation& explanation);
CaseExplanation case_explanation_from_json(const Json& json);

Json kept_time_to_json(const KeptTime& time);
KeptTime kept_time_from_json(const Json& json);

Json unfinished_to_json(const Unfinished& unfinished);
Unfinished unfinished_from_json(const Json& json);

/// Reads what the run was asked to do, for which a result file and a journal have the same keys.
void read_plan(const Json& json, Result& result);

Json ceiling_to_json(const CeilingRecord& ceiling);
CeilingRecord ceiling_from_json(const Json& json);
Json device_to_json(const DeviceRecord& device);
DeviceRecord device_from_json(const Json& json);

Json shard_to_json(const Shard& shard);
Shard shard_from_json(const Json& json);

Json run_to_json(const RunRecord& run);
RunRecord run_from_json(const Json& json);

/// Sets `key` and `interval_key`, unless the estimate is unbounded.
void put_estimate(Json& json, const char* key, const char* interval_key, const Estimate& estimate);

/// The text is on one line unless `indent` is given. Bytes that are not UTF-8, as in a driver's message,
/// become U+FFFD.
std::string json_text(const Json& json, int indent = -1);

}  // namespace kapbench::results
