#include "explain/patch/source/unified_diff.hpp"

#include <gtest/gtest.h>

namespace kapbench::explain::patch::test {
namespace {

std::string diff_of(const std::string& text, TextEdits edits, const std::string& name = "k.cu") {
  for (TextEdit& edit : edits) edit.file = "/project/" + name;
  return unified_diff({{"/project/" + name, text}}, edits, "/project");
}

TEST(UnifiedDiff, HasAHunkForEachGroupOfNearChanges) {
  EXPECT_EQ(diff_of("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\n",
                    {{"", 0, 0, "new\n"}, {"", 20, 21, "K"}, {"", 22, 23, "L"}}),
            "--- a/k.cu\n+++ b/k.cu\n@@ -1,3 +1,4 @@\n+new\n a\n b\n c\n"
            "@@ -8,5 +9,5 @@\n h\n i\n j\n-k\n-l\n+K\n+L\n");
}

TEST(UnifiedDiff, KeepsLineEndsAndTheirLack) {
  EXPECT_EQ(diff_of("a\r\nb c", {{"", 3, 4, "B"}, {"", 6, 6, "!"}}),
            "--- a/k.cu\n+++ b/k.cu\n@@ -1,2 +1,2 @@\n a\r\n-b c\n\\ No newline at end of file\n"
            "+B c!\n\\ No newline at end of file\n");
}

TEST(UnifiedDiff, WritesNamesAsGitDoes) {
  EXPECT_TRUE(diff_of("a\n", {{"", 0, 1, "b"}}, "my k.cu").starts_with("--- a/my k.cu\t\n"));
  EXPECT_TRUE(diff_of("a\n", {{"", 0, 1, "b"}}, "k\t.cu").starts_with("--- \"a/k\\011.cu\"\n"));
}

TEST(UnifiedDiff, StaysWithinAFolderThatHoldsItsFiles) {
  EXPECT_EQ(folder_holding({{"/project/bench/k/k.cu", 0, 0, ""}}, "/project/bench"), "/project/bench");
  EXPECT_EQ(folder_holding({{"/project/src/k.cu", 0, 0, ""}}, "/project/bench/gpu"), "/project");
}

TEST(TextEdits, AreCompatibleUnlessTheyMeet) {
  EXPECT_TRUE(are_compatible({{"a", 0, 2, ""}, {"a", 2, 2, ""}, {"a", 2, 3, ""}, {"b", 0, 2, ""}}));
  EXPECT_FALSE(are_compatible({{"a", 0, 2, ""}, {"a", 1, 3, ""}}));
  EXPECT_FALSE(are_compatible({{"a", 1, 1, "x"}, {"a", 1, 1, "y"}}));
}

}  // namespace
}  // namespace kapbench::explain::patch::test
