#pragma once

// Start here for results. A `Result` records only what was measured: the devices, the experiments as they
// were asked for, and each case's samples. Every verdict and sentence is derived from it again whenever it is
// shown or written, so that a stored file is judged by the same rules as a new run.
//
// judge/ sets the cases of one experiment on one device side by side, and decides its claims. fleet/ compares
// the devices of one kind. `Analysis` (analysis/analysis.hpp) holds all of that with the memory hierarchy,
// and is what the later folders take. file/ reads, writes and merges result files and journals. compare/
// holds two results against each other, health/ holds a device against its kind, and print/ makes text,
// tables, CSV and JUnit files. explanations/ compares what `explain --json` has printed.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/architecture/request.hpp"
#include "device/device_facts.hpp"
#include "device/workload.hpp"
#include "experiment/experiment.hpp"
#include "results/record/statistics.hpp"

namespace kapbench::results {

/// The value of a key in a map, such as a reading or a counter, if it is there.
template <class Map>
std::optional<typename Map::mapped_type> value_at(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? std::optional(found->second) : std::nullopt;
}

struct BuildFacts {
  std::string version;
  std::string commit;
  std::string compiler;
  std::string flags;
  std::string kokkos;
  std::string kokkos_kernels;

  bool operator==(const BuildFacts&) const = default;
};

/// The most that a level was measured to give.
struct CeilingRecord {
  std::string level;
  int cores = 0;                 ///< how many of a CPU's cores worked
  std::optional<int> node = {};  ///< set if the cores were one NUMA node's, on its own memory
  double bytes_per_second = 0;
  std::optional<double> huge_page_share = {};
};

/// One backend in one process. A merged result has many.
struct DeviceRecord {
  device::DeviceFacts facts;
  BuildFacts build;
  std::string host;
  int rank = 0;
  std::string job;
  std::vector<std::string> warnings;
  device::Readings readings = {};            ///< taken at the run's end
  int ranks_in_step = 0;                     ///< how many measured at the same moments; 0 in an ordinary run
  std::vector<CeilingRecord> ceilings = {};  ///< those that the run needed
};

/// What `stopped_by` says of a case that was launched once for a profiler.
inline constexpr const char* single_launch = "single launch";

enum class Status { ok, skipped, failed };

struct StoredAdvice {
  std::string kind;
  std::string file;
  Index line = 0;
  std::string message;
  std::optional<double> predicted_seconds = {};
};

/// What `explain` has said of a user's kernel, after it was measured.
struct CaseExplanation {
  std::string device;  ///< the GPU that was modelled, which need not be the measured one
  double predicted_seconds = 0;
  std::string limit;
  std::map<std::string, double> counters = {};
  std::vector<StoredAdvice> advice = {};  ///< the largest gain first
};

struct CaseResult {
  std::string name;  ///< "experiment/swept:value/...": unique on a device
  std::string experiment;
  std::string pattern;
  std::string backend;
  std::size_t device = 0;       ///< in Result::devices
  experiment::Params params;    ///< as asked, and so the same on every machine
  experiment::Params resolved;  ///< what `full`, `auto` and relative sizes came to
  Status status = Status::ok;
  std::string reason;  ///< why the case was skipped or failed

  // The rest is set only if the case is ok.
  std::vector<double> samples_seconds;  ///< each for one launch
  std::vector<Index>
      samples_per_round;              ///< adds up to the number of samples; empty if the file does not tell
  std::vector<double> late_seconds;   ///< in step: by how much each sample has missed the agreed start
  std::vector<double> alone_seconds;  ///< in step: a host's first rank's samples while the others rested
  Index throttled_rounds = 0;
  Estimate median_seconds;
  Index launches_per_sample = 1;
  std::string stopped_by;  ///< "precision", "time", "samples", or "single launch" for a profiler
  device::Traffic traffic;
  std::string verified;            ///< the extent of the check
  std::vector<std::string> marks;  ///< "in-cache", "launch-bound", "noisy", "throttled", "not-interleaved"
  std::string level;               ///< where it runs: "scratch", a cache's name, or "memory"
  double ceiling_bytes_per_second = 0;    ///< that level's ceiling in the same run; 0 if unmeasured
  std::optional<double> huge_page_share;  ///< the share of a CPU's large arrays that is in huge pages
  std::optional<device::access::Prediction> prediction;
  std::map<std::string, std::string> notes;
  std::map<std::string, double> resources;  ///< "registers", "occupancy" and the like
  std::map<std::string, Index> counters;    ///< one launch's hardware counters, with --counters
  std::optional<CaseExplanation> explanation;

  double requested_bytes() const {
    return static_cast<double>(traffic.read_bytes) + static_cast<double>(traffic.written_bytes);
  }
  double bytes_per_second() const { return requested_bytes() / median_seconds.value; }
  /// Whether `bytes_per_second` is the case's figure, and not a latency or a launch's time.
  bool has_rate() const { return traffic.dependent_loads == 0 && requested_bytes() > 0; }
  /// `bytes_per_second` with its interval.
  Estimate rate() const {
    return {bytes_per_second(), requested_bytes() / median_seconds.high,
            requested_bytes() / median_seconds.low};
  }
  bool is_cold() const { return params.is("cache", "cold"); }
  double background_bytes_per_second() const {
    return static_cast<double>(traffic.background_bytes) / median_seconds.value;
  }
  /// What touching each byte once would take at the ceiling, if there is one.
  double one_pass_seconds() const {
    return static_cast<double>(traffic.footprint_bytes) / ceiling_bytes_per_second;
  }
  /// The traffic must have dependent loads.
  double seconds_per_load() const {
    return median_seconds.value / static_cast<double>(traffic.dependent_loads);
  }
};

/// The time of a ceiling's probe or of a candidate for `auto`, which the rest of a run builds on.
struct KeptTime {
  std::size_t device = 0;  ///< in Result::devices
  std::string name;
  std::optional<Estimate> seconds;  ///< nothing if it cannot run, or was dropped early
};

/// What a partial result has measured towards its pending cases, for a resume to go on from.
struct Unfinished {
  std::vector<CaseResult> cases;  ///< with the rounds that they have so far
  std::vector<KeptTime> times;
};

struct Shard {
  Index index = 0;
  Index count = 1;

  bool operator==(const Shard&) const = default;
};

/// What one `kapbench run` brought to a merged result.
struct RunRecord {
  std::string date;
  std::vector<std::size_t> devices;  ///< in Result::devices
  std::vector<std::string> experiments;
  Shard shard;
  Index planned_cases = 0;
  std::vector<std::string> pending;
  std::optional<std::string> filter = {};
};

/// A case that a merge got more than once for one device.
struct DoubledCase {
  std::size_t device = 0;
  std::string name;

  auto operator<=>(const DoubledCase&) const = default;
};

/// What was measured. Verdicts, the hierarchy and outliers are derived from it when it is shown or written.
struct Result {
  std::string date;  ///< ISO 8601
  std::vector<DeviceRecord> devices;
  std::vector<experiment::Experiment> experiments;
  std::vector<CaseResult> cases;
  Shard shard;
  Index planned_cases = 0;           ///< in all shards together
  std::vector<std::string> pending;  ///< names of this shard's cases that have not run; if any, it is partial
  /// `--filter` as typed, which is empty for all cases. A stored file may not tell it.
  std::optional<std::string> filter = {};
  /// The seed of the samples' order. A merged result has none, and a stored file may not tell it.
  std::optional<std::uint64_t> seed = {};
  Unfinished unfinished = {};

  std::vector<RunRecord> runs = {};  ///< empty unless merged
  std::vector<DoubledCase> doubled = {};
  std::string host_context = {};  ///< Google Benchmark's `context` as read from a file; empty for this host
};

/// A merged result's runs, or else the one that the result is.
std::vector<RunRecord> runs_of(const Result& result);

/// Puts the pending cases that have some rounds among the others, marked `unfinished`, so that they are
/// shown.
Result with_unfinished_cases(Result result);

std::string to_string(Status status);

bool has_failed_case(const Result& result);

bool has_mark(const CaseResult& result, std::string_view mark);

/// Each round's median, in order. There are none if the case does not tell its rounds.
std::vector<double> round_medians(const CaseResult& result);

inline bool is_profile_launch(const CaseResult& result) {
  return result.status == Status::ok && result.stopped_by == single_launch;
}

/// Ranks the measurements of one case: the higher tells more. Samples beyond a default run's least add
/// nothing.
Index quality_of(const CaseResult& result);

/// The rate over the ceiling of the case's own level, if it has both.
std::optional<double> share_of_ceiling(const CaseResult& result);

/// Whether the case's ceiling is more than its level gives, since it reuses data from a nearer one.
inline bool has_raised_ceiling(const CaseResult& result) { return result.notes.contains("ceiling"); }

/// With fewer samples the interval says nothing, and so there is no verdict.
inline constexpr std::size_t fewest_samples_to_judge = 3;

inline bool can_be_judged(const CaseResult& result) {
  return result.status == Status::ok && result.samples_seconds.size() >= fewest_samples_to_judge;
}

}  // namespace kapbench::results
