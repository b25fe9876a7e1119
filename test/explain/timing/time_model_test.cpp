// For each limit, a kernel that it bounds, with the time that follows from the profile by hand.

#include <numeric>

#include "explain/timing/predicted.hpp"

namespace kapbench::explain::test {
namespace {

constexpr Index blocks_in_a_full_grid = 132 * 64;
constexpr double warps_in_a_full_grid = blocks_in_a_full_grid * 8;
const KernelSetup full_grid{.grid = {blocks_in_a_full_grid}, .block = {256}, .words = gib};

void expect_bound(const Predicted& predicted, const std::string& limit, double seconds,
                  double within = 0.02) {
  EXPECT_EQ(predicted.time.limits[0].name, limit);
  EXPECT_NEAR(predicted.time.limits[0].seconds / seconds, 1, within) << limit;
}

/// If each warp of a full grid keeps its multiprocessor busy for so many cycles.
double seconds_for_each_warps(double cycles) {
  return warps_in_a_full_grid / 132 * cycles / h100().clock_rate();
}

constexpr const char* copy_vectors = R"(
  mad.wide.u32 %rd1, %i, 16, %in; mad.wide.u32 %rd2, %i, 16, %out;
  ld.global.v4.u32 {%r2, %r3, %r4, %r5}, [%rd1]; st.global.v4.u32 [%rd2], {%r2, %r3, %r4, %r5};)";

TEST(Limits, ALargeCopyIsBoundByMemory) {
  expect_bound(predict(copy_vectors, full_grid), "memory",
               warps_in_a_full_grid * 1024 / h100().memory_copy_rate);
}

TEST(Limits, ReadsThatSkipTheL1AreBoundByTheL2) {
  const std::string body =
      "mad.wide.u32 %rd1, %t, 16, %in;" + repeated(8, "ld.global.cg.v4.u32 {%r2, %r3, %r4, %r5}, [%rd1];");
  expect_bound(predict(body, full_grid), "L2", warps_in_a_full_grid * 8 * 512 / h100().l2_read_rate);
}

TEST(Limits, StridedReadsThatHitAreBoundByTheL1) {
  const std::string body = "mad.wide.u32 %rd1, %t, 128, %in;" + repeated(16, "ld.global.u32 %r2, [%rd1];");
  expect_bound(predict(body, full_grid), "L1", seconds_for_each_warps(16 * 32));
}

TEST(Limits, BankConflictsBoundAKernelUntilItIsPadded) {
  const auto reading = [](const std::string& stride) {
    return predict("mov.u32 %r2, tile; mov.u32 %r3, %laneid; mad.lo.u32 %r2, %r3, " + stride + ", %r2;" +
                       repeated(16, "ld.shared.u32 %r3, [%r2];"),
                   full_grid);
  };
  expect_bound(reading("128"), "banks", seconds_for_each_warps(16 * 32));
  EXPECT_LT(reading("132").time.seconds, reading("128").time.seconds / 5);
}

TEST(Limits, AtomicsOnOneWordAreBoundByItsRate) {
  expect_bound(predict("red.global.add.u32 [%out], 1;", full_grid), "atomics",
               32 * warps_in_a_full_grid / h100().hot_atomic_rate);
  expect_bound(predict("red.global.add.f32 [%out], 1.0;", full_grid), "atomics",
               32 * warps_in_a_full_grid / h100().hot_real_atomic_rate);
}

TEST(Limits, FloatAtomicsOnOneSectorTakeTurnsAsOnOneWord) {
  // A request brings four words at a time, eight times.
  const std::string body =
      "and.b32 %r2, %t, 3; mad.wide.u32 %rd1, %r2, 4, %out; red.global.add.f32 [%rd1], 1.0;";
  expect_bound(predict(body, full_grid), "atomics", 8 * warps_in_a_full_grid / h100().hot_real_atomic_rate);
}

TEST(Limits, ALoopOfSwapsTakesATripForEachThreadAndMoreInACrowd) {
  const auto seconds = [](Index blocks, const std::string& word) {
    return predict("ld.volatile.global.u32 %r2, [" + word + "]; TRY: mov.u32 %r3, %r2; add.u32 %r4, %r3, 1;" +
                       "atom.global.cas.b32 %r2, [" + word +
                       "], %r3, %r4; setp.ne.u32 %p0, %r2, %r3; @%p0 bra TRY;",
                   {.grid = {blocks}, .words = 4096})
        .time.seconds;
  };
  EXPECT_NEAR(seconds(8, "%out") / (256 * 1.75 * h100().l2_latency), 1, 0.2);
  EXPECT_GT(seconds(128, "%out"), 2 * 16 * seconds(8, "%out"));
  EXPECT_LT(seconds(128, "%to"), 3 * h100().launch_seconds);
}

TEST(Limits, ConstantMemoryServesOneAddressAtATime) {
  KernelSetup setup = full_grid;
  setup.declarations = ".const .align 4 .b32 table[32];";
  const auto reading = [&](const std::string& mask) {
    return predict("and.b32 %r2, %t, " + mask + "; mov.u64 %rd1, table; mad.wide.u32 %rd1, %r2, 4, %rd1;" +
                       repeated(16, "ld.const.u32 %r3, [%rd1];"),
                   setup);
  };
  expect_bound(reading("31"), "constant", seconds_for_each_warps(16 * 32 * 2), 0.06);
  EXPECT_LT(reading("0").time.seconds, reading("31").time.seconds / 10);
}

TEST(Limits, LocalMemoryWritesThroughAndLargeStacksReachTheMemory) {
  const auto storing = [](Index bytes) {
    return predict("{ .local .align 4 .b8 stack[" + std::to_string(bytes) + "];" +
                       repeated(16, "st.local.u32 [stack], %t;") + "}",
                   full_grid);
  };
  expect_bound(storing(4), "L2", warps_in_a_full_grid * 16 * 128 / h100().l2_write_rate);
  EXPECT_EQ(storing(4).counters.at("memory_written_bytes"), 0);
  EXPECT_GT(storing(1024).counters.at("memory_written_bytes"), 0.8 * warps_in_a_full_grid * 16 * 128);
}

TEST(Limits, IndependentArithmeticIsBoundByIssue) {
  std::string products;
  for (int at = 0; at < 97; ++at) products += "fma.rn.f32 %r2, %r3, %r3, %r3;";
  // An iteration has 100 instructions, and a multiprocessor four schedulers.
  expect_bound(predict(repeated(10, products), full_grid), "issue", seconds_for_each_warps(1000 / 4.0));
}

TEST(Limits, AChainOfLoadsIsBoundByLatency) {
  const std::string chase =
      "mov.u32 %r2, 0;" + repeated(200, "mad.wide.u32 %rd1, %r2, 4, %in; ld.global.u32 %r2, [%rd1+4096];");
  expect_bound(predict(chase, {.block = {1}, .words = gib}), "latency", 200 * h100().memory_latency, 0.15);
}

TEST(PredictedTimes, AreALaunchAndBetweenTheLongestLimitAndTheirSum) {
  const PredictedTime time = predict(copy_vectors, full_grid).time;
  double sum = 0;
  for (const HardwareLimit& limit : time.limits) sum += limit.seconds;
  EXPECT_GE(time.seconds, h100().launch_seconds + time.limits[0].seconds);
  EXPECT_LT(time.seconds, h100().launch_seconds + sum);
  EXPECT_TRUE(std::ranges::is_sorted(time.limits, std::greater(), &HardwareLimit::seconds));
  EXPECT_NEAR(std::accumulate(time.by_instruction.begin(), time.by_instruction.end(), 0.0) / time.seconds, 1,
              1e-9);
}

TEST(PredictedTimes, OfOneLongBlockAmongEmptyOnesAreThatBlocks) {
  const std::string body = "setp.ne.u32 %p0, %r0, 0; @%p0 bra END;" +
                           repeated(20'000, "ld.shared.u32 %r3, [tile]; add.u32 %r4, %r3, 1;") +
                           "END: st.global.u32 [%to], %t;";
  EXPECT_NEAR(predict(body, {.grid = {20'000}, .words = mib}).time.seconds / predict(body, {}).time.seconds,
              1, 0.05);
}

TEST(PredictedTimes, GrowWithALoopThatIsTooLongToSimulateWhole) {
  const auto seconds = [](Index iterations) {
    return predict(repeated(iterations, "ld.shared.u32 %r3, [tile]; add.u32 %r4, %r3, 1; bar.sync 0;"),
                   {.block = {128}})
               .time.seconds -
           h100().launch_seconds;
  };
  EXPECT_NEAR(seconds(40'000) / seconds(4'000), 10, 0.3);
}

}  // namespace
}  // namespace kapbench::explain::test
