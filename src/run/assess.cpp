#include "run/assess.hpp"

#include "measure/level.hpp"

namespace kapbench {
namespace {

// docs/method.md states these.
constexpr double launch_bound_below = 5;  ///< times the cost of a launch
constexpr double noisy_above = 2;         ///< times the precision asked for
constexpr double beyond_a_ceiling = 1.1;

}  // namespace

Yardsticks find_yardsticks(const Traffic& traffic, const DeviceFacts& facts, bool cold, Ceilings* ceilings) {
  Yardsticks yardsticks;
  if (ceilings != nullptr) {
    yardsticks.launch_seconds = ceilings->launch_seconds(cold);
    for (const std::string& level : levels_with_ceilings(traffic, facts, cold)) {
      yardsticks.levels.push_back({level, ceilings->bytes_per_second(level)});
    }
  }
  if (yardsticks.levels.empty()) yardsticks.levels.push_back({holding_level(traffic, facts, cold)});
  return yardsticks;
}

void assess(CaseResult& result, Samples samples, const Yardsticks& yardsticks,
            const MeasureSettings& settings) {
  result.median_seconds = estimate_median(samples.seconds);
  result.samples_seconds = std::move(samples.seconds);
  result.launches_per_sample = samples.launches_per_sample;
  result.stopped_by = std::move(samples.stopped_by);

  // A case that beats a level's ceiling gets the data that it reuses from a nearer one.
  for (const Yardsticks::Level& level : yardsticks.levels) {
    result.level = level.name;
    result.ceiling_bytes_per_second = level.bytes_per_second;
    if (level.bytes_per_second == 0 || result.bytes_per_second() <= beyond_a_ceiling * level.bytes_per_second)
      break;
  }

  if (is_cache(result.level)) result.marks.emplace_back("in-cache");
  if (result.median_seconds.value < launch_bound_below * yardsticks.launch_seconds) {
    result.marks.emplace_back("launch-bound");
  }
  if (result.median_seconds.spread() > noisy_above * settings.precision) result.marks.emplace_back("noisy");
  if (samples.throttled) result.marks.emplace_back("throttled");
}

}  // namespace kapbench
