#include "access/explanation.hpp"

#include <gtest/gtest.h>

#include <set>

#include "access/picture.hpp"
#include "access/random_expressions.hpp"

namespace kapbench::access {
namespace {

Question question_of(const std::string& index, Space space, int bytes = 4,
                     const std::string& architecture = "sm90") {
  return {Indexing(index, "", {64, 1, 4}), *find_architecture(architecture, 64), space, Operation::read,
          bytes};
}

std::string picture_for(const Question& question) {
  return picture_of(explain(question).request, question.architecture, 0);
}

TEST(Remedies, AreTheTextbookOnesForATile) {
  Question question = question_of("thread % 32 * 32 + step", Space::scratch);
  question.other.emplace("step * 32 + thread % 32", "", question.indexing.scope);
  const std::vector<Remedy> remedies = explain(question).remedies;
  ASSERT_EQ(remedies.size(), 2);
  EXPECT_EQ(remedies[0].relayout.applied_to("i"), "i + i / 32");
  EXPECT_EQ(remedies[1].relayout.applied_to("i"), "i ^ ((i >> 5) & 31)");
  EXPECT_EQ(remedies[0].conflicts + remedies[1].conflicts, 0);
}

TEST(Remedies, CountTheConflictsThatTheyCauseInTheOtherIndex) {
  Question question = question_of("thread % 32 * 32", Space::scratch);
  question.other.emplace("thread % 32 * 33", "", question.indexing.scope);
  const std::vector<Remedy> remedies = explain(question).remedies;
  ASSERT_FALSE(remedies.empty());
  for (const Remedy& remedy : remedies) {
    const Question other = question_of(remedy.relayout.applied_to("thread % 32 * 33"), Space::scratch);
    EXPECT_EQ(remedy.conflicts, explain(other).overview.wasteful);
  }
}

TEST(Remedies, MayTakeTwoFlips) {
  const std::vector<Remedy> remedies =
      explain(question_of("thread % 8 * 32 + thread / 8 * 1024", Space::scratch)).remedies;
  EXPECT_TRUE(std::any_of(remedies.begin(), remedies.end(),
                          [](const Remedy& remedy) { return remedy.relayout.flips.size() == 2; }));
}

TEST(Remedies, RemoveTheConflictWhenPastedAndKeepElementsApart) {
  Dice dice(4);
  int found = 0;
  for (int round = 0; round < 40; ++round) {
    const std::string rows = std::to_string(dice.pick<Index>({8, 16, 32, 64}));
    const std::string length = std::to_string(dice.pick<Index>({8, 16, 24, 32, 48, 64}));
    const std::string index = std::string("thread % ")
                                  .append(rows)
                                  .append(" * ")
                                  .append(length)
                                  .append(" + thread / ")
                                  .append(rows);
    const int bytes = 1 << dice.below(5);
    const auto architecture = dice.pick<std::string>({"sm90", "gfx942", "gfx950", "xe"});
    const Explanation before = explain(question_of(index, Space::scratch, bytes, architecture));
    for (const Remedy& remedy : before.remedies) {
      const std::string pasted = remedy.relayout.applied_to(index);
      SCOPED_TRACE(testing::Message() << pasted << " of " << bytes << " bytes on " << architecture);
      const Explanation after = explain(question_of(pasted, Space::scratch, bytes, architecture));
      EXPECT_EQ(after.cost.prediction.transactions, after.cost.prediction.ideal_transactions);
      EXPECT_EQ(after.cost.prediction.transactions, remedy.transactions);
      EXPECT_EQ(after.overview.wasteful, remedy.conflicts);

      const Expression rule("index", remedy.relayout.applied_to("step"), {});
      const Index elements = before.overview.array_elements;
      std::set<Index> places;
      for (Index element = 0; element < elements; ++element) places.insert(rule.evaluate({0, 0, element}));
      EXPECT_EQ(std::ssize(places), elements);
      EXPECT_LT(*places.rbegin(), remedy.relayout.size_for(elements));
      ++found;
    }
  }
  EXPECT_GT(found, 40);
}

TEST(Overview, FindsAWorseRequestAndLeavesOutFaultyOnes) {
  const Overview overview = explain(question_of("(31 - thread) * (step + 1)", Space::global)).overview;
  EXPECT_EQ(overview.requests, 4);
  EXPECT_EQ(overview.least, 4);
  EXPECT_EQ(overview.most, 16);
  EXPECT_EQ(overview.worst.step, 3);
  EXPECT_TRUE(overview.fault.starts_with("negative index -1 at thread 32, step 0"));
}

TEST(Picture, ShowsTheThreadsOfEachSector) {
  EXPECT_EQ(picture_for(question_of("thread % 2 * 9", Space::global)),
            "  sector  # used, . unused                  threads\n"
            "       0  ####............................  0, 2, 4, 6, 8, 10, ...\n"
            "       1  ....####........................  1, 3, 5, 7, 9, 11, ...\n");
}

TEST(Picture, ShowsTheQueueOfEachBank) {
  EXPECT_EQ(picture_for(question_of("thread / 2 * 4", Space::scratch, 4, "xe")),
            "  bank          0   1   2   3   4   5   6   7   8   9  10  11  12  13  14  15\n"
            "  wavefront  1  0+  .   .   .   2+  .   .   .   4+  .   .   .   6+  .   .   .\n"
            "  wavefront  2  8+  .   .   .  10+  .   .   .  12+  .   .   .  14+  .   .   .\n"
            "  A cell is the thread that the bank serves; + means that others share its word.\n");
}

}  // namespace
}  // namespace kapbench::access
