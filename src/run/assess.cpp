#include "run/assess.hpp"

#include <algorithm>

#include "measure/level.hpp"

namespace kapbench {
namespace {

// docs/method.md states these.
constexpr double launch_bound_below = 5;  ///< times the cost of a launch
constexpr double noisy_above = 2;         ///< times the precision asked for
constexpr double beyond_a_ceiling = 1.1;

void place(CaseResult& result, const std::vector<Yardsticks::Level>& levels) {
  // A case that beats a level's ceiling gets the data that it reuses from a nearer one.
  const auto serving = std::find_if(levels.begin(), levels.end() - 1, [&](const Yardsticks::Level& level) {
    return level.bytes_per_second == 0 ||
           result.bytes_per_second() <= beyond_a_ceiling * level.bytes_per_second;
  });
  result.notes.erase("ceiling");
  result.level = serving->name;
  result.ceiling_bytes_per_second = serving->bytes_per_second;
  // Each distinct byte still comes from the level that holds it, and that may be the tighter bound.
  const double times = reuse(result.traffic);
  const double holders_bound = times * levels.front().bytes_per_second;
  if (serving == levels.begin() || holders_bound >= serving->bytes_per_second) return;
  result.level = levels.front().name;
  result.ceiling_bytes_per_second = holders_bound;
  result.notes["ceiling"] = "the level's, times how often each byte is requested";
}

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

void assess(CaseResult& result, const Yardsticks& yardsticks, const MeasureSettings& settings) {
  place(result, yardsticks.levels);
  const Estimate& time = result.median_seconds;
  set_mark(result, "in-cache", is_cache(result.level));
  set_mark(result, "launch-bound", time.value < launch_bound_below * yardsticks.launch_seconds);
  set_mark(result, "noisy", time.spread() > noisy_above * settings.precision);
  // Fewer such rounds widen the interval, and leave the median alone.
  set_mark(result, "throttled", 2 * result.throttled_rounds >= std::ssize(result.samples_per_round));
}

void set_mark(CaseResult& result, const std::string& mark, bool applies) {
  std::erase(result.marks, mark);
  if (applies) result.marks.insert(std::upper_bound(result.marks.begin(), result.marks.end(), mark), mark);
}

}  // namespace kapbench
