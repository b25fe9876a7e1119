#pragma once

#include "experiment/serialize.hpp"
#include "results/result.hpp"

namespace kapbench {

// The parts of a result file. Reading throws std::exception for what writing could not have produced.

Json case_to_json(const CaseResult& result);
CaseResult case_from_json(const Json& json);

Json device_to_json(const DeviceRecord& device);
DeviceRecord device_from_json(const Json& json);

}  // namespace kapbench
