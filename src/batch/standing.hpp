#pragma once

#include <map>
#include <optional>
#include <string>

#include "results/file/result.hpp"

namespace kapbench {

/// How far a run has come on one device, by name. Measuring can go on from this alone.
struct Standing {
  std::map<std::string, Status> done;
  std::map<std::string, CaseResult> unfinished;
  std::map<std::string, std::optional<Estimate>> times;  ///< see KeptTime
};

}  // namespace kapbench
