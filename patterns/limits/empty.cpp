#include "kapbench/pattern.hpp"

namespace kapbench::patterns::empty {
namespace {

struct DoNothing {
  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& /*team*/) const {}
};

class Empty final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override { return {.teams = shape_.teams}; }
  void launch() override { run(shape_, DoNothing{}); }
  Verification verify() override { return {.error = {}, .extent = "nothing to verify"}; }

 private:
  const Shape shape_ = shape(number("teams"), small("team_size"));
};

const Registration registration(
    make<Empty>, {.name = "empty",
                  .summary = "the cost of a launch",
                  .description = "A kernel that does nothing. No other case can be timed below it.",
                  .parameters = {team_size_parameter(), teams_parameter(1)}});

}  // namespace
}  // namespace kapbench::patterns::empty
