#include "results/compare.hpp"

#include "results/between_runs.hpp"
#include "results/made_up.hpp"

namespace kapbench {
namespace {

struct Compared {
  Compared(const Result& before, const Result& after, double threshold = 0.05)
      : base(before), now(after), changes(compare_results(base, now, threshold)) {}

  const DeviceChanges& pair() const { return changes.pairs.at(0); }
  Change of(std::size_t position) const { return pair().cases.at(position).change; }

  Analysis base;
  Analysis now;
  Changes changes;
};

/// A run of 100 cases whose medians move by `drift` from run to run, though each looks tight.
Result repeated_run(std::mt19937& random, double drift) {
  std::lognormal_distribution<double> moved(0, drift);
  std::vector<double> seconds(100);
  for (double& time : seconds) time = 1e-3 * moved(random);
  return made_up::result(seconds);
}

TEST(Compare, TellsSlowerFasterSameAndUndecidedApart) {
  const Result base = made_up::result({1, 1, 1, 1});
  const Result now = made_up::result({1.1, 0.9, 1.02, 1.05});
  const Compared compared(base, now);
  EXPECT_EQ(compared.of(0), Change::slower);
  EXPECT_EQ(compared.of(1), Change::faster);
  EXPECT_EQ(compared.of(2), Change::same);
  EXPECT_EQ(compared.of(3), Change::undecided);
  EXPECT_TRUE(compared.changes.has_regression());
  EXPECT_FALSE(Compared(base, now, 0.15).changes.has_regression());
}

TEST(Compare, RepeatedRunsRaiseNoAlarmEvenOnARestlessMachine) {
  std::mt19937 random(5);
  for (const double drift : {0.005, 0.02}) {
    for (int round = 0; round < 10; ++round) {
      EXPECT_FALSE(
          Compared(repeated_run(random, drift), repeated_run(random, drift)).changes.has_regression())
          << drift;
    }
  }
}

TEST(Compare, CatchesTenPercentInOneCaseInHalfOrInAll) {
  std::mt19937 random(6);
  for (const std::size_t slowed : {1U, 50U, 100U}) {
    const Result base = repeated_run(random, 0.005);
    Result now = repeated_run(random, 0.005);
    for (std::size_t at = 0; at < slowed; ++at)
      made_up::set_time(now.cases[at], now.cases[at].median_seconds.value * 1.1);
    EXPECT_EQ(Compared(base, now).changes.counts[Change::slower], slowed);
  }
}

TEST(Compare, ScatteredSamplesThrottlingAndSingleLaunchesAreUndecided) {
  const Result base = made_up::result({1, 1, 1});
  Result now = made_up::result({1.1, 1.1, 2});
  made_up::set_time(now.cases[0], 1.1, 0.2);
  now.cases[0].median_seconds = {1.1, 1.099, 1.101};
  now.cases[1].marks = {"throttled"};
  now.cases[2].samples_seconds = {2};
  EXPECT_EQ(Compared(base, now).changes.counts[Change::undecided], 3U);
}

TEST(Compare, ComparesRatesWhenFullResolvedDifferently) {
  const Experiment experiment = made_up::experiment({{"teams", {"full"}}});
  const Result base = made_up::result(experiment, [](const Params&) { return 1; });
  Result now = made_up::result(experiment, [](const Params&) { return 2; });
  now.cases[0].resolved.set("teams", 16896);
  now.cases[0].traffic.read_bytes *= 2;
  EXPECT_EQ(Compared(base, now).of(0), Change::same);
}

TEST(Compare, MatchesByParametersAndSaysWhyNot) {
  const auto run = [](Grid grid) {
    return made_up::result(made_up::experiment(std::move(grid)), [](const Params&) { return 1; });
  };
  const Result base = run({{"n", {1, 2}}, {"steps", {8}}});
  const Result wider = run({{"n", {1, 2}}, {"steps", {8, 16}}});
  EXPECT_EQ(Compared(base, wider).pair().cases.size(), 2U);
  EXPECT_EQ(Compared(base, wider).pair().only_in_new.size(), 2U);
  EXPECT_EQ(Compared(base, run({{"n", {1, 2}}, {"steps", {8}}, {"added", {1}}})).pair().cases.size(), 2U);
  const Result other = run({{"n", {1, 2}}, {"steps", {16}}});
  const Compared compared(base, other);
  EXPECT_TRUE(compared.pair().cases.empty());
  EXPECT_EQ(compared.pair().only_in_base.at(0).reason, "steps changed from 8 to 16");
}

TEST(Compare, OnlyANewFailureIsARegression) {
  Result base = made_up::result({1, 1, 1});
  Result now = base;
  made_up::fail(base.cases[0]);
  made_up::fail(now.cases[0]);
  made_up::fail(now.cases[1], Status::skipped);
  made_up::fail(base.cases[2]);
  EXPECT_FALSE(Compared(base, now).changes.has_regression());
  EXPECT_EQ(Compared(base, now).of(1), Change::newly_skipped);
  EXPECT_EQ(Compared(base, now).of(2), Change::newly_measured);
  EXPECT_EQ(Compared(now, base).of(2), Change::newly_failing);
  base.cases.erase(base.cases.begin());
  EXPECT_TRUE(Compared(base, now).changes.has_regression());
}

TEST(Compare, PairsBackendsAndListsWhatDiffers) {
  Result base = made_up::result({1, 1});
  base.devices.push_back(base.devices[0]);
  base.devices[0].facts.backend = "serial";
  for (CaseResult& measured : base.cases) measured.device = 1;
  Result now = made_up::result({1, 1});
  now.devices[0].build.compiler = "gcc 13";
  const Compared compared(base, now);
  EXPECT_EQ(compared.pair().devices.base, 1U);
  EXPECT_EQ(compared.changes.devices_only_in_base, std::vector<std::size_t>{0});
  ASSERT_EQ(compared.pair().facts.size(), 1U);
  EXPECT_EQ(compared.pair().facts[0].now, "gcc 13");
}

TEST(Compare, AnotherVendorIsComparedWithNoAllowanceForDrift) {
  std::mt19937 random(7);
  const Result base = repeated_run(random, 0.5);
  Result now = repeated_run(random, 0.5);
  now.devices[0].facts.backend = "hip";
  const Compared compared(base, now);
  EXPECT_EQ(compared.pair().cases.size(), 100U);
  EXPECT_EQ(compared.pair().drift, 0);
}

}  // namespace
}  // namespace kapbench
