#include "results/between_runs.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "results/ratio.hpp"

namespace kapbench {
namespace {

// docs/comparing.md states these.
constexpr double least_allowance = 0.01;
constexpr double launch_bound_allowance = 0.05;
constexpr double throttled_allowance = 0.10;
constexpr std::size_t fewest_cases_for_drift = 8;

/// The median's interval shrinks with more samples, but what scatters them also moves the next run's median.
Estimate widened_to_quartiles(const CaseResult& result) {
  Estimate time = result.median_seconds;
  std::vector<double> samples = result.samples_seconds;
  if (samples.empty()) return time;
  std::sort(samples.begin(), samples.end());
  time.low = std::min(time.low, samples[samples.size() / 4]);
  time.high = std::max(time.high, samples[samples.size() - 1 - samples.size() / 4]);
  return time;
}

double allowance_for(const CaseResult& result) {
  if (has_mark(result, "throttled")) return throttled_allowance;
  return has_mark(result, "launch-bound") ? launch_bound_allowance : least_allowance;
}

}  // namespace

double estimate_drift(std::vector<double> changes) {
  if (changes.size() < fewest_cases_for_drift) return 0;
  std::sort(changes.begin(), changes.end());
  const std::size_t steps = std::max<std::size_t>(3, changes.size() / 4);
  double narrowest = HUGE_VAL;
  for (std::size_t first = 0; first + steps < changes.size(); ++first) {
    narrowest = std::min(narrowest, changes[first + steps] - changes[first]);
  }
  // The density there is that of a normal curve at its peak.
  const double share = static_cast<double>(steps) / static_cast<double>(changes.size() + 1);
  return narrowest / (share * std::sqrt(2 * std::numbers::pi));
}

Estimate speedup_between_runs(const CaseResult& now, const CaseResult& base, double drift) {
  const Estimate times = ratio(widened_to_quartiles(base), widened_to_quartiles(now));
  const double allowance = std::hypot(std::max(allowance_for(now), allowance_for(base)), 2 * drift);
  const double value = times.value * work_ratio(now, base);
  return {value, value / std::exp(std::hypot(std::log(times.value / times.low), allowance)),
          value * std::exp(std::hypot(std::log(times.high / times.value), allowance))};
}

}  // namespace kapbench
