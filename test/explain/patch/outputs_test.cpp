#include "explain/patch/outputs.hpp"

#include "explain/interpreter/ptx_kernel.hpp"

namespace kapbench::explain::patch::test {
namespace {

using explain::test::KernelSetup;
using explain::test::PtxKernel;

constexpr Index ample_work = 1'000'000'000;
const std::string copying = "ld.global.u32 %r0, [%from]; st.global.u32 [%to], %r0;";

/// Copies, but for one bit of one word.
std::string copying_but_for(int word) {
  return "ld.global.u32 %r0, [%from]; setp.eq.u32 %p0, %i, " + std::to_string(word) +
         "; @%p0 xor.b32 %r0, %r0, 2; st.global.u32 [%to], %r0;";
}

Outputs outputs_of(const std::string& body, const KernelSetup& setup = {{32}}, Index clusters = 32) {
  return outputs_of_sample(PtxKernel(body, setup).program(), clusters, ample_work).value();
}

TEST(Outputs, AreTheSameOnlyBitForBit) {
  EXPECT_TRUE(are_same(outputs_of(copying), outputs_of("st.global.u32 [%to], %i;")));
  EXPECT_FALSE(are_same(outputs_of(copying), outputs_of(copying_but_for(777))));
  EXPECT_FALSE(are_same(outputs_of(copying), outputs_of(copying + "st.global.u32 [%from], 5;")));
  EXPECT_FALSE(
      are_same(outputs_of("red.global.add.u32 [%out], 1;"), outputs_of("red.global.add.u32 [%out], 2;")));
}

TEST(Outputs, ShowNothingIfNothingChanges) {
  EXPECT_FALSE(are_same(outputs_of("st.global.u32 [%to], 0;"), outputs_of("")));
}

TEST(Outputs, OfASampleIncludeTheLastBlock) {
  const Outputs sample = outputs_of(copying, {{32}}, 3);
  EXPECT_FALSE(sample.is_complete);
  EXPECT_TRUE(are_same(sample, outputs_of(copying, {{32}}, 3)));
  EXPECT_FALSE(are_same(sample, outputs_of(copying_but_for(1023), {{32}}, 3)));
}

TEST(Outputs, OfOtherShapesAgreeWhereBothHaveWritten) {
  const KernelSetup wide{{8}, {128}};
  const Outputs sample = outputs_of(copying, {{32}}, 3);
  EXPECT_TRUE(agree(sample, outputs_of(copying, wide, 3)));
  EXPECT_FALSE(agree(sample, outputs_of(copying_but_for(5), wide, 3)));
  EXPECT_FALSE(agree(sample, outputs_of("st.global.u32 [%from], 5;", wide, 3)));
  EXPECT_FALSE(agree(outputs_of(copying), outputs_of(copying, {{7}, {128}})))
      << "a whole run may miss nothing";
}

TEST(Outputs, AreLackingForAKernelWithAFault) {
  EXPECT_FALSE(outputs_within(PtxKernel(copying, {{33}}).program(), ample_work).has_value());
}

}  // namespace
}  // namespace kapbench::explain::patch::test
