#include <algorithm>
#include <cmath>

#include "results/made_up.hpp"
#include "results/ratio.hpp"
#include "results/wording.hpp"

namespace kapbench {
namespace {

using made_up::has;

const Selector chunked{{"layout", {"chunked"}}};
const Selector plain{{"layout", {"plain"}}};

/// The first case is the subject.
Result duel(const Claim& claim, double subject, double reference) {
  return made_up::result(
      made_up::experiment({{"layout", {"chunked", "plain"}}}, {claim}),
      [&](const Params& params) { return params.is("layout", "chunked") ? subject : reference; });
}

Verdict verdict_of(const Result& result) { return Analysis(result).answers.at(0).verdict; }
std::string sentence_of(const Result& result) { return Analysis(result).answers.at(0).sentence(); }

TEST(Ratio, IntervalCoversTheTrueRatioInNineteenRunsOfTwenty) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(0, 0.1);
  const auto measure = [&](double seconds) {
    std::vector<double> samples(25);
    for (double& sample : samples) sample = seconds * noise(random);
    return estimate_median(samples);
  };
  int covered = 0;
  for (int run = 0; run < 1000; ++run) {
    const Estimate found = ratio(measure(3), measure(2));
    covered += found.low <= 1.5 && 1.5 <= found.high ? 1 : 0;
  }
  EXPECT_GE(covered, 935);
  EXPECT_LE(covered, 990);
}

TEST(Ratio, IsExactWithOneUncertainSide) {
  const Estimate found = ratio({6, 6, 6}, {2, 1.5, 3});
  EXPECT_DOUBLE_EQ(found.low, 2);
  EXPECT_DOUBLE_EQ(found.high, 4);
}

TEST(Ratio, KeepsALowerBoundWhenTheDivisorMayBeZero) {
  const Estimate found = ratio({10, 10, 10}, {-0.5, -2, 1});
  EXPECT_DOUBLE_EQ(found.low, 10);
  EXPECT_TRUE(std::isinf(found.high));
}

TEST(Verdicts, FollowTheInterval) {
  const Claim faster = made_up::claim(Relation::faster, chunked, plain, 1.5);
  EXPECT_EQ(verdict_of(duel(faster, 1, 1.6)), Verdict::holds);
  EXPECT_EQ(verdict_of(duel(faster, 1, 1.4)), Verdict::fails);
  EXPECT_EQ(verdict_of(duel(faster, 1, 1.501)), Verdict::undecided);
  EXPECT_EQ(verdict_of(duel(faster, 1, 1.499)), Verdict::undecided);
  const Claim slower = made_up::claim(Relation::slower, chunked, plain, 1.5);
  EXPECT_EQ(verdict_of(duel(slower, 1.6, 1)), Verdict::holds);
  EXPECT_EQ(verdict_of(duel(slower, 1, 1.6)), Verdict::fails);
}

TEST(Verdicts, AMarginCutsBothWays) {
  Claim same = made_up::claim(Relation::same, chunked, plain, 1);
  same.within = 0.1;
  EXPECT_EQ(verdict_of(duel(same, 1, 1.09)), Verdict::holds);
  EXPECT_EQ(verdict_of(duel(same, 1.09, 1)), Verdict::holds);
  EXPECT_EQ(verdict_of(duel(same, 1, 1.11)), Verdict::fails);
  EXPECT_EQ(verdict_of(duel(same, 1.11, 1)), Verdict::fails);
  Claim about = made_up::claim(Relation::faster, chunked, plain, 2);
  about.within = 0.25;
  EXPECT_EQ(verdict_of(duel(about, 1, 1.7)), Verdict::holds);
  EXPECT_EQ(verdict_of(duel(about, 1, 3)), Verdict::fails);
}

TEST(Verdicts, CompareRatesUnlessTheClaimIsOfTime) {
  Result result = duel(made_up::claim(Relation::faster, chunked, plain), 2, 1);
  result.cases[0].traffic.read_bytes *= 4;
  EXPECT_EQ(verdict_of(result), Verdict::holds);
  result.experiments[0].claims[0].metric = Metric::time;
  EXPECT_EQ(verdict_of(result), Verdict::fails);
}

TEST(Verdicts, AFailedOrSkippedCaseNeitherWinsNorLoses) {
  for (const Status status : {Status::failed, Status::skipped}) {
    for (const std::size_t side : {0U, 1U}) {
      Result result = duel(made_up::claim(Relation::faster, chunked, plain), 1, 100);
      made_up::fail(result.cases[side], status);
      EXPECT_EQ(verdict_of(result), Verdict::undecided);
      EXPECT_TRUE(has(sentence_of(result), result.cases[side].name));
      EXPECT_EQ(Analysis(result).sheets[0].rows[1].baseline, nullptr);
    }
  }
}

TEST(Verdicts, NeedSamplesAndBothCases) {
  Result result = duel(made_up::claim(Relation::faster, chunked, plain), 1, 100);
  result.cases[0].samples_seconds = {1};
  EXPECT_EQ(verdict_of(result), Verdict::undecided);
  result.cases.erase(result.cases.begin());
  EXPECT_EQ(verdict_of(result), Verdict::undecided);
  EXPECT_TRUE(has(sentence_of(result), "not in this result"));
}

Result with_overhead(std::optional<double> within, double batched) {
  Claim claim = made_up::claim(Relation::faster, {{"way", {"batched"}}}, {{"way", {"single"}}}, 4);
  claim.minus = {{"way", {"direct"}}};
  claim.within = within;
  return made_up::result(
      made_up::experiment({{"way", {"direct", "single", "batched"}}}, {claim}), [&](const Params& params) {
        return params.is("way", "direct") ? 200e-6 : params.is("way", "single") ? 600e-6 : batched;
      });
}

TEST(Verdicts, MinusComparesWhatEachSideAdds) {
  EXPECT_EQ(verdict_of(with_overhead(0.1, 300e-6)), Verdict::holds);
  EXPECT_TRUE(has(sentence_of(with_overhead(0.1, 300e-6)),
                  "against direct, batched adds 100 us and single adds 400 us, a factor of 4.00"));
  EXPECT_EQ(verdict_of(with_overhead(0.1, 400e-6)), Verdict::fails);
}

TEST(Verdicts, ASideThatAddsNothingBeatsAnyFactorButIsNotAboutIt) {
  EXPECT_EQ(verdict_of(with_overhead(std::nullopt, 150e-6)), Verdict::holds);
  EXPECT_EQ(verdict_of(with_overhead(0.1, 150e-6)), Verdict::fails);
  EXPECT_TRUE(has(sentence_of(with_overhead(0.1, 150e-6)), "batched saves 50.0 us"));
}

TEST(Sentences, SayWhoWinsAndByHowMuch) {
  const Claim faster = made_up::claim(Relation::faster, chunked, plain, 1.5);
  EXPECT_EQ(sentence_of(duel(faster, 1, 2)), "chunked is 2.00 times as fast as plain (±0.2%).");
  EXPECT_EQ(sentence_of(duel(faster, 2, 1)), "chunked is 2.00 times as slow as plain (±0.2%).");
  EXPECT_EQ(sentence_of(duel(faster, 1, 1.2)),
            "chunked is 20% faster than plain (±0.2%); the claim is a factor of 1.5 or more.");
  EXPECT_EQ(sentence_of(duel(made_up::claim(Relation::slower, chunked, plain), 3, 1)),
            "chunked is 3.00 times as slow as plain (±0.2%).");
  EXPECT_TRUE(has(sentence_of(duel(faster, 1, 1.5)), "; too close to the claim, a factor of 1.5 or more."));
  Result noisy = duel(faster, 1, 1.5);
  made_up::set_time(noisy.cases[0], 1, 0.4);
  EXPECT_EQ(sentence_of(noisy), "chunked is 1.15 to 2.14 times as fast as plain; too noisy to tell.");
  EXPECT_EQ(speed_phrase(1 / 1.02, 1.3), "from 2.0% slower to 30% faster than");
  EXPECT_EQ(speed_phrase(0.25, 0.5), "2.00 to 4.00 times as slow as");
  EXPECT_EQ(listed_ranges({0, 2, 3, 4, 7, 8}), "0, 2 to 4, 7 and 8");
}

std::string words_when_chunks_win(const std::function<bool(const Params&)>& wins) {
  const Result result = made_up::result(
      made_up::experiment(
          {{"layout", {"chunked", "plain"}}, {"teams", {1, "full"}}, {"stride", {1, 2, 4, 8}}},
          {made_up::claim(Relation::faster, chunked, plain)}),
      [&](const Params& params) { return params.is("layout", "plain") ? 2
                                         : wins(params)               ? 1
                                                                      : 3; });
  return Analysis(result).answers.at(0).words();
}

TEST(Answers, OneFailingSettingRefutesAClaimAndOneUndecidedLeavesItOpen) {
  const auto against = [](double subject) {
    const Claim claim = made_up::claim(Relation::faster, {{"n", {0}}}, {{"n", {1, 2}}}, 2);
    Result result = made_up::result({subject, 2, 4});
    result.experiments[0].claims = {claim};
    return result;
  };
  EXPECT_EQ(verdict_of(against(2)), Verdict::fails);
  EXPECT_EQ(verdict_of(against(1)), Verdict::undecided);
  EXPECT_EQ(verdict_of(against(1.5)), Verdict::mixed);
  EXPECT_TRUE(has(sentence_of(against(1.5)), "It holds against n 2: n 0 is 2.67 times as fast as n 2"));
}

TEST(Answers, TwoSettingsThatDifferGetANumberEach) {
  const Result result =
      made_up::result(made_up::experiment({{"layout", {"chunked", "plain"}}, {"teams", {1, "full"}}},
                                          {made_up::claim(Relation::faster, chunked, plain)}),
                      [](const Params& params) {
                        return params.is("layout", "chunked") ? 1 : params.is("teams", "full") ? 1.2 : 3;
                      });
  EXPECT_EQ(sentence_of(result),
            "chunked is 3.00 times as fast as plain at teams 1, and 20% faster at teams full.");
}

TEST(Answers, NameOnlyTheParametersThatDecide) {
  EXPECT_EQ(words_when_chunks_win([](const Params&) { return true; }), "holds");
  EXPECT_EQ(words_when_chunks_win([](const Params& params) { return !params.is("teams", "full"); }),
            "holds with teams 1, fails with teams full");
  EXPECT_EQ(words_when_chunks_win([](const Params& params) { return params.number("stride") < 8; }),
            "holds with stride 1 to 4, fails with stride 8");
  EXPECT_EQ(words_when_chunks_win([](const Params& params) { return params.number("stride") != 2; }),
            "holds with stride 1, 4 or 8; fails with stride 2");
  EXPECT_EQ(words_when_chunks_win([](const Params& params) {
              return params.is("teams", "full") && params.number("stride") == 8;
            }),
            "holds with teams full and stride 8; fails with teams 1, or with stride 1 to 4");
}

TEST(Answers, AClaimDoesNotHoldWhileSomeOfItsSettingsAreMissing) {
  Claim claim = made_up::claim(Relation::faster, {{"n", {0}}}, {{"n", {1, 2}}});
  claim.settings = 2;
  Result result = made_up::result({1, 2, 4});
  result.experiments[0].claims = {claim};
  EXPECT_EQ(verdict_of(result), Verdict::holds);
  result.cases.pop_back();
  EXPECT_EQ(verdict_of(result), Verdict::undecided);
  EXPECT_EQ(Analysis(result).answers.at(0).words(), "holds at 1 of 2 settings, undecided at 1 of 2 settings");
}

TEST(Ratio, OfCasesWithoutBytesIsOfTheirOperations) {
  Result result = made_up::result({2, 1});
  result.cases[0].traffic = {.operations = 8000};
  result.cases[1].traffic = {.operations = 8};
  EXPECT_DOUBLE_EQ(speedup(result.cases[0], result.cases[1]).value, 500);
}

}  // namespace
}  // namespace kapbench
