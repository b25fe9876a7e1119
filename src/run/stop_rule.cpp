#include "run/stop_rule.hpp"

#include <algorithm>
#include <utility>

#include "measure/supervisor.hpp"

namespace kapbench {

StopRule::StopRule(std::function<double()> clock, std::function<std::string()> signal,
                   std::optional<double> time_limit)
    : clock_(std::move(clock)), signal_(std::move(signal)), time_limit_(time_limit) {}

void StopRule::check(Index finished_cases) {
  if (std::string name = signal_(); !name.empty()) throw Stopped{std::move(name)};
  const double time = now();
  longest_step_ = std::max(longest_step_, time - last_check_.value_or(time));
  last_check_ = time;
  if (is_out_of_time(time + longest_step_, finished_cases)) throw Stopped{"the time limit"};
}

std::string StopRule::overdue(Index finished_cases) {
  constexpr double patience_seconds = 2;
  const double time = now();
  if (std::string name = signal_(); !name.empty()) {
    signal_seen_ = signal_seen_.value_or(time);
    if (time >= *signal_seen_ + patience_seconds) return name;
  }
  return is_out_of_time(time, finished_cases) ? "the time limit" : "";
}

bool StopRule::is_out_of_time(double time, Index finished_cases) const {
  constexpr double writing_seconds_per_case = 2e-4;
  return time_limit_ && time + static_cast<double>(finished_cases) * writing_seconds_per_case >= *time_limit_;
}

}  // namespace kapbench
