#include "kernel/check.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "kernel/scalar.hpp"

namespace kapbench::kernel {
namespace {

Array floats(ArraySettings settings) {
  const Type element = type_of(Scalar::f32);
  return {std::move(settings), &element, {}};
}

std::string difference(const std::vector<float>& got, const std::vector<float>& wanted,
                       std::optional<double> tolerance = {}) {
  const Array array = floats({.name = "out", .shape = {std::ssize(got)}, .tolerance = tolerance});
  return first_difference(array, reinterpret_cast<const std::byte*>(got.data()), array,
                          reinterpret_cast<const std::byte*>(wanted.data()));
}

TEST(Array, HasTheDocumentedValuesByDefault) {
  const Array array = floats({.name = "in", .shape = {Index{1} << 40}});
  for (const Index i : {Index{0}, Index{1}, Index{123456789}}) {
    float value = -1;
    array.fill(i, 1, reinterpret_cast<std::byte*>(&value));
    EXPECT_EQ(value, (i * i * 31 + i * 40503) % 1000003 % 251);
  }
}

TEST(Agreement, AllowsRoundingAndNoMore) {
  EXPECT_EQ(difference({1000.01F, 1000, 1e-4F}, {1000, 1000, 0}), "");
  EXPECT_EQ(difference({1000, 1001, 0}, {1000, 1000, 0}), "out[1] is 1001, not 1000");
  EXPECT_EQ(difference({1000, 1001, 0}, {1000, 1000, 0}, 0.01), "");
  EXPECT_EQ(difference({0, 0, 0}, {1e-20F, 1e-20F, 1e-20F}), "out[0] is 0, not 1e-20");
}

TEST(Agreement, TakesNoNanOrInfinityForANumber) {
  EXPECT_EQ(difference({NAN, INFINITY}, {NAN, INFINITY}), "");
  EXPECT_NE(difference({NAN}, {1}), "");
  EXPECT_NE(difference({1}, {NAN}), "");
  EXPECT_NE(difference({1}, {INFINITY}), "");
}

TEST(Expectation, SamplesWhatIsCostlyAndStillSeesBothEnds) {
  const Launch launch{
      .arrays = {{floats({.name = "out", .shape = {1 << 22}, .expect = "sum(k, 1000, i < 0)"})}}};
  const Array& array = launch.arrays[0].array;
  const Expectation expectation({}, launch, array);
  EXPECT_THAT(expectation.extent(), ::testing::HasSubstr("of 4194304 elements of out (seeded sample)"));
  const auto with_a_wrong_start = [](Index first, Index count, std::byte* to) {
    std::memset(to, 0, count * sizeof(float));
    if (first == 0) to[3] = std::byte{0x40};
  };
  EXPECT_EQ(expectation.first_fault(with_a_wrong_start), "out[0] is 2, not 0");
}

}  // namespace
}  // namespace kapbench::kernel
