#include "core/hash.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <set>

namespace kapbench {
namespace {

TEST(NarrowHash, AWrongIndexOrAnotherArrayGivesAnotherValue) {
  constexpr std::uint64_t wrap = std::uint64_t{1} << 32U;
  std::set<std::uint32_t> values;
  for (std::uint64_t position = 0; position < 1000; ++position) {
    values.insert({narrow_hash(position), narrow_hash(position + wrap), narrow_hash(position, 1)});
  }
  EXPECT_EQ(values.size(), 3000U);
}

TEST(NarrowHash, NeighboursDifferInHalfOfTheirBits) {
  constexpr int positions = 10'000;
  int differing = 0;
  for (int at = 0; at < positions; ++at) differing += std::popcount(narrow_hash(at) ^ narrow_hash(at + 1));
  EXPECT_NEAR(differing, 16 * positions, positions / 5.0);
}

}  // namespace
}  // namespace kapbench
