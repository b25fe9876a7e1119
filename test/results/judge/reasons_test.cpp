#include "results/judge/reasons.hpp"

#include "results/file/result_file.hpp"
#include "results/made_up.hpp"

namespace kapbench::results {
namespace {

/// `tiled` is claimed to be faster than `naive`, which takes one second.
Result tiled_against_naive(double seconds_of_tiled) {
  const experiment::Claim claim =
      made_up::claim(experiment::Relation::faster, {{"form", {"tiled"}}}, {{"form", {"naive"}}});
  return made_up::result(
      made_up::experiment({{"form", {"tiled", "naive"}}}, {claim}),
      [&](const experiment::Params& params) { return params.is("form", "tiled") ? seconds_of_tiled : 1; });
}

Result explained_pair(double seconds_of_tiled) {
  Result result = tiled_against_naive(seconds_of_tiled);
  result.cases[0].explanation = {
      "Card", 1, "memory", {{"read_sectors", 10}}, {{"reuse", "k.cu", 3, "Tile."}}};
  result.cases[1].explanation = {
      "Card",
      3,
      "L1",
      {{"read_sectors", 80}},
      {{"reuse", "k.cu", 5, "Tile more."}, {"axes", "k.cu", 9, "Swap the axes.", 1.5}}};
  return result;
}

std::string why_in(const Result& result) {
  const Analysis analysis(result);
  return cause_of_difference(analysis.answers.at(0), analysis.answers.at(0).verdict);
}

TEST(Reasons, AreTheAdviceThatOnlyTheSlowerGetsOrElseItsLimit) {
  Result result = explained_pair(0.5);
  EXPECT_EQ(why_in(result), "Unlike tiled, naive loses time at k.cu:9. Swap the axes.");
  result.cases[1].explanation->advice.pop_back();
  EXPECT_EQ(why_in(result),
            "Against tiled, whose limit is the memory's bandwidth, naive has 8.00 times the sectors and is "
            "limited by the L1 cache.");
}

TEST(Reasons, MustPointTheSameWayAsTheMeasurement) {
  EXPECT_EQ(why_in(explained_pair(2)), "");
  EXPECT_EQ(why_in(explained_pair(0.97)), "");
  // Three times the work in three times the time is no slower.
  Result result = explained_pair(0.1);
  result.cases[1].traffic.read_bytes *= 3;
  EXPECT_EQ(why_in(result), "");
}

TEST(Reasons, OutliveTheFile) {
  made_up::Folder folder;
  const std::string file = folder.new_file();
  write_result(explained_pair(0.5), file);
  EXPECT_TRUE(
      made_up::has(made_up::summary(read_result(file)), "Why: Unlike tiled, naive loses time at k.cu:9."));
}

TEST(Reasons, OfAPatternAreItsRequestsAndLoadsUnlessItsAuthorHasOne) {
  const auto counted_pair = [](double seconds_of_tiled) {
    Result result = tiled_against_naive(seconds_of_tiled);
    result.cases[0].prediction = {"sm90", "sectors", 4, 4};
    result.cases[1].prediction = {"sm90", "sectors", 32, 4};
    result.cases[0].resolved.set("in_flight", Index{16});
    result.cases[1].resolved.set("in_flight", Index{1});
    return result;
  };
  Result result = counted_pair(0.5);
  EXPECT_EQ(
      why_in(result),
      "A request of naive takes 32 sectors where 4 would do, and one of tiled is ideal. A thread of tiled "
      "has 16 loads in flight, and one of naive only 1, which hides less latency.");
  EXPECT_EQ(why_in(counted_pair(2)), "");
  result.experiments[0].claims[0].if_holds.why = "Because.";
  EXPECT_EQ(why_in(result), "");
}

}  // namespace
}  // namespace kapbench::results
