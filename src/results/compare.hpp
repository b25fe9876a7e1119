#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/matching.hpp"

namespace kapbench {

enum class Change {
  slower,
  newly_failing,
  faster,
  same,
  undecided,
  newly_skipped,
  newly_measured,
  unmeasured  ///< ok in neither, and no new failure
};

/// As in JSON: "slower", "newly_failing".
std::string to_string(Change change);

struct CaseChange {
  CasePair cases;
  Change change = Change::unmeasured;
  std::optional<Estimate> speedup;  ///< how many times as fast the new case is, if both are ok
  bool is_judged = false;           ///< both have enough samples too
};

struct FactChange {
  std::string what;
  std::string base;
  std::string now;
};

struct AnswerChange {
  const Answer* base = nullptr;
  const Answer* now = nullptr;
};

struct DeviceChanges {
  DevicePair devices;
  std::vector<FactChange> facts;  ///< of the machines and the builds
  double drift = 0;               ///< between the runs; 0 if the devices are of different kinds
  std::vector<CaseChange> cases;
  std::vector<UnmatchedCase> only_in_base;
  std::vector<UnmatchedCase> only_in_new;
  std::vector<AnswerChange> answers;
};

/// It points into the two analyses.
struct Changes {
  const Analysis* base = nullptr;
  const Analysis* now = nullptr;
  double threshold = 0;
  std::vector<DeviceChanges> pairs;
  std::vector<std::size_t> devices_only_in_base;
  std::vector<std::size_t> devices_only_in_new;
  /// With the failed cases that only the new result has among the newly failing.
  std::map<Change, std::size_t> counts;

  bool has_regression() const {
    return counts.contains(Change::slower) || counts.contains(Change::newly_failing);
  }
  /// Whether the new run was stopped, or lacks shards, and so misses cases that the base has.
  bool is_incomplete() const;
};

/// A case is slower if its whole interval says that it takes more than 1 + `threshold` times as long for the
/// same work.
Changes compare_results(const Analysis& base, const Analysis& now, double threshold);

}  // namespace kapbench
