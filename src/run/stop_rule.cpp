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
  if (!time_limit_) return;
  constexpr double writing_seconds_per_case = 2e-4;
  const double time = now();
  longest_step_ = std::max(longest_step_, time - last_check_.value_or(time));
  last_check_ = time;
  const double writing = static_cast<double>(finished_cases) * writing_seconds_per_case;
  if (time + longest_step_ + writing >= *time_limit_) throw Stopped{"the time limit"};
}

}  // namespace kapbench
