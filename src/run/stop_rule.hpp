#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/arithmetic.hpp"

namespace kapbench {

/// Decides when a run must end early.
class StopRule {
 public:
  /// `clock` gives the seconds since the run began, and `signal` the name of one that has come.
  StopRule(std::function<double()> clock, std::function<std::string()> signal,
           std::optional<double> time_limit);

  double now() const { return clock_(); }

  /// Throws Stopped after a signal, or if the time limit leaves no room for a step as long as the longest so
  /// far and for writing the result.
  void check(Index finished_cases);

  /// Why the step under way can no longer be waited for, or empty: this has seen a signal for two seconds, or
  /// the time limit leaves only room for writing the result.
  std::string overdue(Index finished_cases);

 private:
  bool is_out_of_time(double time, Index finished_cases) const;

  std::function<double()> clock_;
  std::function<std::string()> signal_;
  std::optional<double> time_limit_;
  std::optional<double> last_check_;
  std::optional<double> signal_seen_;
  double longest_step_ = 0;
};

}  // namespace kapbench
