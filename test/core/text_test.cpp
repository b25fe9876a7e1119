#include "core/text.hpp"

#include <gtest/gtest.h>

namespace kapbench {
namespace {

TEST(Text, SuggestsTheNearestNameOrListsAll) {
  EXPECT_EQ(suggest_name("in_fligth", {"layout", "in_flight"}), "did you mean 'in_flight'?");
  EXPECT_EQ(suggest_name("colour", {"teams", "in_flight"}), "expected one of teams, in_flight");
}

TEST(Text, FiguresHaveThreeDigitsAndAUnit) {
  EXPECT_EQ(format_seconds(45.94e-6), "45.9 us");
  EXPECT_EQ(format_seconds(0.99999e-3), "1.00 ms");
  EXPECT_EQ(format_rate(3228.4e9), "3228 GB/s");
  EXPECT_EQ(format_rate(9.999e9), "10.0 GB/s");
  EXPECT_EQ(format_bytes(3 * gib / 2), "1.5 GiB");
}

TEST(Text, ControlCharactersCannotReachTheTerminal) { EXPECT_EQ(printable("é\x1b[2J"), "é\\x1b[2J"); }

TEST(Arithmetic, SizesAreChecked64Bit) {
  EXPECT_EQ(checked_product({3, Index{1} << 30, 8}), 24 * gib);
  EXPECT_THROW(checked_product({Index{1} << 32, Index{1} << 31}), std::overflow_error);
  EXPECT_THROW(checked_sum({Index{1} << 62, Index{1} << 62}), std::overflow_error);
}

}  // namespace
}  // namespace kapbench
