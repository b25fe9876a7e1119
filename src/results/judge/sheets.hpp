#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/file/result.hpp"
#include "results/fleet/devices.hpp"

namespace kapbench {

/// The cases of one experiment on one device, in the order of the sweep. It points into a Result.
struct Sheet {
  struct Row {
    const CaseResult* result = nullptr;
    std::vector<std::string> labels = {};  ///< one for each of `swept`; empty where it does not apply
    const CaseResult* baseline = nullptr;  ///< null unless both cases are ok
    Estimate speedup = {};                 ///< over the baseline
    std::size_t group = SIZE_MAX;          ///< the baseline's position, ok or not
  };

  std::size_t device = 0;
  const Experiment* experiment = nullptr;
  std::vector<std::string> swept;
  std::vector<Row> rows;
  const DeviceFacts* facts = nullptr;

  std::vector<Params> params() const;
};

/// By device, then in the order of the experiments. None is empty.
std::vector<Sheet> make_sheets(const Result& result, const DeviceGroups& groups);

/// A value as it was asked for, as people read it: "full", "64 KiB".
std::string value_label(const Experiment& experiment, const std::string& parameter, const Value& value);

/// With what it came to on this device: "full (8448)". Empty if the case has no such parameter.
std::string case_label(const Experiment& experiment, const std::string& parameter, const CaseResult& result);

}  // namespace kapbench
