#pragma once

// What `explain --json` has printed, as far as `compare` needs it. changes.hpp holds two of these against
// each other, and print.hpp says what it has found.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "results/record/result_json.hpp"

namespace kapbench::results {

struct StoredFinding {
  std::string kind;
  std::string file;
  Index line = 0;
  std::string text;  ///< the source line
  std::string message;
};

struct StoredCase {
  std::string name;
  std::string experiment;
  experiment::Params params = {};
  Status status = Status::ok;
  std::string reason = {};
  bool is_index = false;  ///< a case of `custom`, which has only its traffic
  std::vector<StoredFinding> findings = {};
  std::vector<std::string> unjudged = {};
  double uncertainty = 0;  ///< of its figures, if they come from a sample of the blocks
  std::map<std::string, double> figures =
      {};  ///< by the keys of `gauges`; those that the file lacks are absent
  std::map<std::string, double> waste = {};   ///< of all its accesses together, by their unit
  std::set<std::string> written_arrays = {};  ///< in global memory
  std::map<std::string, Index> array_bytes = {};
};

struct StoredExplanation {
  std::string file;  ///< its path, for messages
  std::string device;
  std::string architecture;
  std::string geometry = {};  ///< these two are JSON, only to be compared
  std::string profile = {};
  Index model_version = 1;
  bool tells_unjudged = true;  ///< the first release did not say what it had left out
  std::vector<StoredCase> cases = {};
};

/// Throws InputError for a document that is damaged, or of a newer version.
StoredExplanation explanation_from_json(const Json& json, const std::string& file);

}  // namespace kapbench::results
