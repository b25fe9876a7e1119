#include <gmock/gmock.h>

#include "explain/interpreter/ptx_kernel.hpp"

namespace kapbench::explain::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

TEST(BasicBlocks, EndAtBranchesLabelsAndBarriers) {
  const PtxKernel kernel(R"(
    setp.lt.u32 %p0, %t, 8; @%p0 bra JOIN;
    add.u32 %r2, %t, 1; bar.sync 0;
    sub.u32 %r2, %r2, 1;
    JOIN: st.global.u32 [%to], %r2;)");
  const std::vector<BasicBlock>& blocks = kernel.program().basic_blocks;
  ASSERT_EQ(blocks.size(), 4U);
  EXPECT_EQ(blocks[0].target, 3);
  EXPECT_EQ(blocks[1].first, kernel.op("add"));
  EXPECT_EQ(blocks[2].first, kernel.op("sub"));
  EXPECT_EQ(blocks[3].first, kernel.op("st"));
  EXPECT_EQ(blocks[3].end, std::ssize(kernel.program().ops));
}

TEST(BasicBlocks, ALoopIsRankedBeforeItsExitWhereverThatStands) {
  const PtxKernel kernel(R"(
    bra HEADER;
    DONE: ret;
    HEADER: setp.eq.u32 %p0, %t, 0; @%p0 bra DONE;
    sub.u32 %t, %t, 1; bra HEADER;)");
  const std::vector<BasicBlock>& blocks = kernel.program().basic_blocks;
  EXPECT_LT(blocks[0].rank, blocks[2].rank);
  EXPECT_LT(blocks[2].rank, blocks[3].rank);
  EXPECT_LT(blocks[3].rank, blocks[2].loop_end);
  EXPECT_LT(blocks[2].loop_end, blocks[1].rank);
}

TEST(Reconvergence, BothSidesOfABranchMeetEvenIfOneStandsAfterTheJoin) {
  const Outcome outcome = run(R"(
    setp.lt.u32 %p0, %t, 8; @%p0 bra LOW;
    mov.u32 %r2, 2; st.global.u32 [%to+128], %r2;
    JOIN: st.global.u32 [%to], %r2; ret;
    LOW: mov.u32 %r2, 1; st.global.u32 [%to+128], %r2; bra JOIN;)");
  EXPECT_EQ(outcome.first(32), words_of(32, [](auto t) { return t < 8 ? 1 : 2; }));
  EXPECT_THAT(outcome.stores, UnorderedElementsAre(0xffU, ~0xffU, all_lanes));
  EXPECT_EQ(outcome.stores.back(), all_lanes);
}

/// Thread `t` stores in each of `t + 1` iterations, and then once more.
constexpr const char* uneven_loop = R"(
    mov.u32 %r2, 0; LOOP:
    st.global.u32 [%to], %r2; add.u32 %r2, %r2, 1; setp.le.u32 %p0, %r2, %t; @%p0 bra LOOP;
    st.global.u32 [%to], %r2;)";

TEST(Reconvergence, ThreadsThatLeaveALoopWaitForTheRest) {
  const Outcome outcome = run(uneven_loop, {.block = {4}});
  EXPECT_THAT(outcome.stores, ElementsAre(0b1111, 0b1110, 0b1100, 0b1000, 0b1111));
  EXPECT_THAT(outcome.first(5), ElementsAre(1, 2, 3, 4, 0));
}

TEST(Reconvergence, AnUnrolledLoopRunsFourIterationsThenTwoThenOne) {
  const Outcome outcome = run(uneven_loop, {.block = {4}, .unrolling = 4});
  EXPECT_THAT(outcome.stores, ElementsAre(0b1000, 0b1000, 0b1000, 0b1000, 0b0110, 0b0110, 0b0101, 0b1111));
  EXPECT_THAT(outcome.first(5), ElementsAre(1, 2, 3, 4, 0));
}

TEST(Reconvergence, ThreadsThatContinueWaitForTheIteration) {
  const Outcome outcome = run(R"(
    mov.u32 %r2, 0;
    LOOP: st.global.u32 [%to], %r2; add.u32 %r2, %r2, 1;
    setp.eq.u32 %p0, %r2, 3; @%p0 ret;
    setp.lt.u32 %p0, %t, 16; @%p0 bra LOOP;
    st.global.u32 [%to], %r2; bra LOOP;)");
  EXPECT_THAT(outcome.stores, ElementsAre(all_lanes, 0xffff0000, all_lanes, 0xffff0000, all_lanes));
}

TEST(Reconvergence, AnEarlyReturnRejoinsInTheCaller) {
  const Outcome outcome = run(R"({
    .param .b32 given; .param .b32 got;
    st.param.b32 [given], %t; call.uni (got), at_most_9, (given); ld.param.b32 %r2, [got];
    } st.global.u32 [%to], %r2;)",
                              {.declarations = R"(
    .func (.param .b32 result) at_most_9(.param .b32 x) {
      .reg .b32 %x; .reg .pred %small;
      ld.param.b32 %x, [x]; st.param.b32 [result], %x; setp.lt.u32 %small, %x, 9; @%small ret;
      st.param.b32 [result], 9; ret;
    })"});
  EXPECT_EQ(outcome.first(32), words_of(32, [](auto t) { return std::min(t, 9U); }));
  EXPECT_THAT(outcome.stores, ElementsAre(all_lanes));
}

TEST(Reconvergence, ThreadsThatSpinLetTheHolderOfTheLockGoOn) {
  const Outcome outcome = run(R"(
    LOCK: atom.global.cas.b32 %r2, [%out], 0, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra LOCK;
    ld.volatile.global.u32 %r3, [%out+4]; add.u32 %r3, %r3, 1; st.volatile.global.u32 [%out+4], %r3;
    atom.global.exch.b32 %r2, [%out], 0;)",
                              {.block = {64}}, {.most_instructions = 1 << 20});
  EXPECT_TRUE(outcome.ends);
  EXPECT_THAT(outcome.first(2), ElementsAre(0, 64));
}

TEST(Coordinates, CountAlongXFastestUnlessOtherAxesAreAskedFor) {
  const std::string body = R"(
    mov.u32 %r2, %tid.y; mov.u32 %r3, %ctaid.y; mov.u32 %r4, %laneid;
    mad.lo.u32 %r2, %r2, 10, %t; mad.lo.u32 %r2, %r3, 100, %r2;
    mad.lo.u32 %r4, %r3, 6, %r4; mad.wide.u32 %rd1, %r4, 4, %out; st.global.u32 [%rd1], %r2;)";
  const KernelSetup setup{.grid = {1, 2}, .block = {3, 2}};
  EXPECT_THAT(run(body, setup).first(8), ElementsAre(0, 1, 2, 10, 11, 12, 100, 101));
  EXPECT_THAT(run(body, setup, {.axes = {1, 0, 2}}).first(6), ElementsAre(0, 10, 1, 11, 2, 12));
}

TEST(Unsupported, AnUnknownInstructionCountsOnlyIfAThreadReachesIt) {
  const std::string body = "setp.eq.u32 %p0, %t, 40; @%p0 newly.invented; st.global.u32 [%to], %t;";
  EXPECT_TRUE(run(body).findings.empty());
  const Outcome outcome = run(body, {.block = {64}});
  ASSERT_EQ(outcome.findings.size(), 1U);
  EXPECT_EQ(outcome.findings[0].kind, InstructionFinding::Kind::unsupported);
  EXPECT_THAT(outcome.findings[0].message, HasSubstr("newly.invented"));
  EXPECT_EQ(outcome.stores.size(), 2U);
}

TEST(Unsupported, AnUnknownResultCostsOnlyWhatDependsOnIt) {
  const std::string unknown = "add.newly.u32 %r2, %t, 1;";
  EXPECT_TRUE(run(unknown).findings.empty());
  const Outcome outcome =
      run(unknown + "mad.wide.u32 %rd1, %r2, 4, %out; st.global.u32 [%rd1], %t; st.global.u32 [%to], %t;");
  ASSERT_EQ(outcome.findings.size(), 1U);
  EXPECT_THAT(outcome.findings[0].message,
              HasSubstr("add.newly.u32 is not supported, and the value reaches an address"));
  EXPECT_THAT(outcome.stores, ElementsAre(all_lanes));
}

TEST(Unsupported, TheResultOfAnUnknownCallIsNoNullPointer) {
  const Outcome outcome = run(R"({ .param .b64 size; .param .b64 place; call.uni (place), malloc, (size);
                                   ld.param.u64 %rd1, [place]; } st.u32 [%rd1], %t;)");
  EXPECT_FALSE(outcome.findings.empty());
  for (const InstructionFinding& each : outcome.findings)
    EXPECT_EQ(each.kind, InstructionFinding::Kind::unsupported) << each.message;
}

TEST(Traps, EndTheRun) {
  EXPECT_THAT([] { run("setp.eq.u32 %p0, %t, 7; @%p0 trap;"); },
              ThrowsMessage<CannotRun>(HasSubstr("traps")));
}

TEST(Calls, GoThroughPointersAndRecurse) {
  const auto function = [](const std::string& name, const std::string& code) {
    return ".func (.param .b32 y) " + name +
           "(.param .b32 x) { .reg .b32 %x, %y; .reg .pred %p; ld.param.b32 %x, [x];" + code +
           "st.param.b32 [y], %x; ret; }\n";
  };
  const std::string functions = function("twice", "shl.b32 %x, %x, 1;") + function("sum_up_to", R"(
    setp.eq.u32 %p, %x, 0; @%p bra END; sub.u32 %y, %x, 1;
    { .param .b32 a; .param .b32 b; st.param.b32 [a], %y; call (b), sum_up_to, (a); ld.param.b32 %y, [b]; }
    add.u32 %x, %x, %y; END:)") +
                                ".global .u64 table[2] = {twice, sum_up_to};";
  const Outcome outcome = run(R"(
    and.b32 %r2, %t, 1; mov.u64 %rd1, table; mad.wide.u32 %rd1, %r2, 8, %rd1; ld.global.u64 %rd1, [%rd1];
    { .param .b32 a; .param .b32 b; st.param.b32 [a], %t; call (b), %rd1, (a), prototype; ld.param.b32 %r2, [b]; }
    st.global.u32 [%to], %r2;)",
                              {.block = {8}, .declarations = functions});
  EXPECT_TRUE(outcome.findings.empty());
  EXPECT_THAT(outcome.first(8), ElementsAre(0, 1, 4, 6, 8, 15, 12, 28));
}

}  // namespace
}  // namespace kapbench::explain::test
