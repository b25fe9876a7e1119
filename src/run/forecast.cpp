#include "run/forecast.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "experiment/limits.hpp"
#include "measure/level.hpp"
#include "measure/sampler.hpp"
#include "run/ceilings.hpp"
#include "run/resolve.hpp"
#include "run/tune.hpp"

namespace kapbench {
namespace {

// Speeds that only pathological cases fall below. docs/running.md states them.
constexpr double slow_bytes_per_second_per_unit = 0.5e9;
constexpr double slow_seconds_per_dependent_load = 1e-6;
constexpr double slow_seconds_per_launch = 1e-3;

double set_up_seconds(Index memory_bytes, const DeviceFacts& facts) {
  return static_cast<double>(memory_bytes) / (facts.is_gpu ? 2e9 : 0.25e9);
}

double moving_seconds(Index bytes, Index units) {
  return static_cast<double>(bytes) / static_cast<double>(std::max<Index>(1, units)) /
         slow_bytes_per_second_per_unit;
}

double most_seconds(const Traffic& traffic, Index memory_bytes, const MeasureSettings& settings, bool cold,
                    const DeviceFacts& facts) {
  const Index units =
      traffic.teams > 0 ? std::min<Index>(traffic.teams, facts.compute_units) : facts.compute_units;
  double launch = slow_seconds_per_launch;
  launch +=
      moving_seconds(checked_sum({traffic.read_bytes, traffic.written_bytes, traffic.table_bytes}), units);
  launch += static_cast<double>(traffic.dependent_loads) * slow_seconds_per_dependent_load;
  // Before a sample comes a flush, or may come an untimed launch.
  const double sample =
      launch + (cold ? moving_seconds(2 * facts.last_cache_bytes(), facts.compute_units) : launch);
  const double sampling =
      std::clamp(settings.max_seconds + sample, static_cast<double>(settings.min_samples) * sample,
                 static_cast<double>(std::max(settings.min_samples, settings.max_samples)) * sample);
  return set_up_seconds(memory_bytes, facts) + 3 * launch + warm_up_seconds + sampling;
}

/// Lists a few of each parameter's errors, since a sweep repeats one mistake in many cases.
class ErrorList {
 public:
  explicit ErrorList(std::vector<Diagnostic>& errors) : errors_(errors) {}

  void add(const Experiment& experiment, const PlannedCase& planned, const std::string& parameter,
           const std::string& cause) {
    constexpr std::size_t most_per_parameter = 5;
    std::vector<std::string>& causes = causes_[{planned.experiment, parameter}];
    if (causes.size() == most_per_parameter || std::ssize(errors_) >= limits::messages) return;
    if (std::find(causes.begin(), causes.end(), cause) != causes.end()) return;
    causes.push_back(cause);
    const auto given = experiment.value_positions.find(parameter);
    Diagnostic error{given != experiment.value_positions.end() ? given->second : experiment.position, cause};
    if (!cause.starts_with(parameter)) error.message.insert(0, parameter + ": ");
    // Further lines may hold a caret under an expression.
    if (planned.name != experiment.name) {
      error.message.insert(std::min(error.message.find('\n'), error.message.size()),
                           " (in " + printable(planned.name) + ")");
    }
    if (std::find(errors_.begin(), errors_.end(), error) == errors_.end())
      errors_.push_back(std::move(error));
  }

 private:
  std::vector<Diagnostic>& errors_;
  std::map<std::pair<std::size_t, std::string>, std::vector<std::string>> causes_;
};

Forecast forecast_case(const PlannedCase& planned, const Experiment& experiment,
                       const PatternDeclaration& pattern, Backend& backend) {
  const Variant variant = first_variant(backend, pattern, planned.params, planned.name);
  const Traffic traffic = variant.workload->traffic();
  const Index memory_bytes = variant.workload->memory_bytes();
  const auto seconds = [&](const MeasureSettings& settings) {
    return most_seconds(traffic, memory_bytes, settings, is_cold(planned.params), backend.facts());
  };
  const auto trials = static_cast<double>(count_trials(pattern, planned.params));
  return {memory_bytes, seconds(experiment.measure) + trials * seconds(trial_settings(experiment.measure)),
          levels_with_ceilings(traffic, backend.facts(), is_cold(planned.params))};
}

}  // namespace

std::vector<Forecast> forecast_cases(const Plan& plan, const Catalog& catalog, Backend& backend,
                                     std::vector<Diagnostic>& errors) {
  std::vector<const PatternDeclaration*> patterns;
  patterns.reserve(plan.experiments.size());
  for (const Experiment& each : plan.experiments) patterns.push_back(&find_pattern(catalog, each.pattern));
  ErrorList list(errors);
  std::vector<Forecast> forecasts(plan.cases.size());
  for (std::size_t at = 0; at < plan.cases.size(); ++at) {
    const PlannedCase& planned = plan.cases[at];
    const Experiment& experiment = plan.experiments[planned.experiment];
    try {
      forecasts[at] = forecast_case(planned, experiment, *patterns[planned.experiment], backend);
    } catch (const BadParameter& error) {
      list.add(experiment, planned, error.parameter(), error.what());
    } catch (const std::overflow_error& error) {
      list.add(experiment, planned, "", error.what());
    } catch (const Unsupported& error) {
      forecasts[at].skip_reason = error.what();
    } catch (const std::exception&) {
      continue;  // neither the input's fault nor the device's: the case fails when its turn comes
    }
  }
  return forecasts;
}

double most_probe_seconds(const std::set<std::string>& levels, const DeviceFacts& facts) {
  // Probes are the fastest patterns there are, so only setting them up can take long.
  constexpr double seconds_each = 3;
  double seconds = seconds_each * static_cast<double>(levels.size() + 1);
  if (levels.contains(memory_level)) {
    constexpr Index arrays = 4;  // of read, write and copy
    seconds += 2 * seconds_each + set_up_seconds(arrays * memory_probe_bytes(facts), facts);
  }
  return seconds;
}

}  // namespace kapbench
