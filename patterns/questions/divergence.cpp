#include "kapbench/pattern.hpp"

namespace kapbench::patterns::divergence {
namespace {

constexpr int most_paths = 32;

/// One of `Count` paths from `First` on. Each has its own loop, which no compiler merges or predicates.
template <int First, int Count, class Value>
KOKKOS_FORCEINLINE_FUNCTION Value follow(int path, int rounds, Value value) {
  if constexpr (Count == 1) {
    KAPBENCH_KEEP_ROLLED
    for (int round = 0; round < rounds; ++round) value = churn(value) + (First + 1);
    return value;
  } else if (path < First + Count / 2) {
    return follow<First, Count / 2>(path, rounds, value);
  } else {
    return follow<First + Count / 2, Count / 2>(path, rounds, value);
  }
}

template <bool Barrier>
struct Diverge {
  static constexpr bool has_no_scratch = true;
  static constexpr int usual_team_size = default_team_size;

  Word* output;
  int paths;
  int path_run;
  int steps;
  int work;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const auto path = team.per_thread([&](int t) {
      const int run = thread_quotient(team, t, path_run);
      return run - thread_quotient(team, run, paths) * paths;
    });
    auto values = team.per_thread([&](int t) { return static_cast<Word>(team.rank()) * max_team_size + t; });
    KAPBENCH_KEEP_ROLLED
    for (int step = 0; step < steps; ++step) {
      side_by_side<Word, 4>(team, [&](const auto& threads) {
        threads.set(values, threads.branch(path, threads.get(values), [&](int taken, const auto& value) {
          return follow<0, most_paths>(taken, work, value);
        }));
      });
      if constexpr (Barrier) team.barrier();
    }
    store_thread_sums(team, values, output);
  }
};

class Divergence final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.teams = shape_.teams, .operations = checked_product({shape_.threads(), steps_, work_})};
  }

  void launch() override {
    Switch::choose(is("barrier", "every_step"), [&](auto barrier) {
      run(shape_, Diverge<decltype(barrier)::value>{results_.data(), paths_, path_run_, steps_, work_});
    });
  }

  Verification verify() override {
    const Index rounds = Index{steps_} * work_;
    return verify_thread_sums(results_, shape_, rounds, [&](Index team, Index t) {
      auto value = static_cast<Word>(team * max_team_size + t);
      for (Index round = 0; round < rounds; ++round) value = churn(value) + t / path_run_ % paths_ + 1;
      return value;
    });
  }

 private:
  const int paths_ = small("paths");
  const int path_run_ = small("path_run");
  const int steps_ = small("steps");
  const int work_ = small("work");
  const Shape shape_ = shape(number("teams"), small("team_size"));
  const Array<Word> results_ = output<Word>(shape_.threads());
};

const Registration registration(
    make<Divergence>,
    {.name = "divergence",
     .summary = "threads that take different branches, and the cost of a team barrier",
     .description =
         "At each step thread t takes branch `t / path_run % paths`. All branches do the same amount "
         "of arithmetic, so every thread has the same work at any setting. No bytes count; a rate is of "
         "rounds.",
     .parameters = {
         integer("paths", "different branches", 1, 1, most_paths),
         integer("path_run", "neighbouring threads that take the same branch", 1, 1, max_team_size),
         choice("barrier", "whether a team barrier ends each step", {"none", "every_step"}),
         integer("work", "rounds of two multiply-adds in a branch", 32, 1, 1 << 16),
         integer("steps", "times that each thread branches", 32, 1, 1 << 24), team_size_parameter(),
         teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::divergence
