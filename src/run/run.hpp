#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "batch/launcher.hpp"
#include "batch/recorder.hpp"
#include "experiment/load.hpp"
#include "run/forecast.hpp"
#include "run/progress.hpp"
#include "run/stop_rule.hpp"

namespace kapbench {

struct RunOptions {
  std::string filter = {};
  Shard shard = {};
  Destination destination = {};
  bool profile = false;
};

/// What a run runs on.
struct Machine {
  const Catalog* catalog = nullptr;
  std::vector<Backend*> backends;
  BuildFacts build = {};
  Placement placement = {};
};

struct Outcome {
  Result result;
  std::string stopped_by = {};      ///< the signal or limit that left cases pending
  std::string device_lost_in = {};  ///< the case or probe
  std::string write_error = {};     ///< if not empty, the result file is as it was before
};

/// Experiments, planned and checked against a machine.
class Run {
 public:
  /// Allocates and writes nothing. Throws InputError with the loader's errors and the patterns' together.
  Run(LoadedExperiments loaded, RunOptions options, Machine machine);

  /// Each case that `measure` would run, with its memory and an upper bound on its time.
  void print_plan(std::ostream& out) const;

  /// Throws InputError, before measuring, if the destination cannot be written or resumed.
  /// If a step is overdue, another thread writes the result and calls `abandon`, which must end the process.
  /// Without `abandon` every step is waited for.
  Outcome measure(Progress& progress, StopRule& stop_rule,
                  const std::function<void(const Outcome&)>& abandon = {}) const;

 private:
  Result planned_result() const;

  RunOptions options_;
  Machine machine_;
  Plan plan_;
  std::vector<std::vector<Forecast>> forecasts_;  ///< for each backend
};

}  // namespace kapbench
