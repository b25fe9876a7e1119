// Machine code as an assembler might make it, against the PTX that it is made from.

#include <gmock/gmock.h>

#include "explain/machine/literal_code.hpp"
#include "explain/machine/requests.hpp"
#include "explain/machine/route.hpp"
#include "explain/timing/thinning.hpp"

namespace kapbench::explain::test {
namespace {

using ::testing::ElementsAre;

struct Made {
  std::string name;
  std::string from;  ///< the start of an instruction of the PTX
  int target = no_index;
  bool is_guarded = false;
  std::string operands = "`(label)";
};

struct Assembled {
  Assembled(const std::string& body, const std::vector<Made>& made) : kernel(one_to_a_line(body)) {
    sass::Code listed;
    for (const Made& each : made) {
      listed.push_back({each.name, each.operands, each.is_guarded, each.target,
                        kernel.program().instruction_of(kernel.op(each.from)).line});
    }
    code = read_machine_code(listed, kernel.program());
    copies = find_copies(code, kernel.program());
    note_requests(kernel.program(), code, copies);
  }

  const Op& op(const std::string& start) const { return kernel.program().ops[kernel.op(start)]; }
  Route route(const std::vector<int>& path) const { return Router(kernel.program(), copies).route_of(path); }

  PtxKernel kernel;
  MachineCode code;
  MachineCopies copies;
};

constexpr const char* summing = R"(
  mov.u32 %r2, 0; LOOP: ld.global.f32 %r3, [%from]; fma.rn.f32 %r4, %r3, %r3, %r4; add.u32 %r2, %r2, 1;
  setp.lt.u32 %p0, %r2, %t; @%p0 bra LOOP; st.global.u32 [%to], %r4;)";

std::vector<int> path_of(int iterations) {
  std::vector<int> path(iterations + 2, 1);
  path.front() = 0;
  path.back() = 2;
  return path;
}

/// Its blocks are: 0 the start, 1 four iterations, 2 a guard, 3 two iterations, 4 a guard, 5 one, 6 the end.
std::vector<Made> unrolled_by_four() {
  std::vector<Made> made{{"S2R", "mov"}};
  const auto add_iterations = [&](int count) {
    made.insert(made.end(), count, {"LDG.E", "ld.global"});
    made.insert(made.end(), count, {"FFMA", "fma"});
    made.push_back({"IADD3", "add"});
  };
  add_iterations(4);
  made.insert(made.end(),
              {{"ISETP", "setp"}, {"BRA", "bra", 1, true}, {"ISETP", "setp"}, {"BRA", "bra", 19, true}});
  add_iterations(2);
  made.insert(made.end(), {{"ISETP", "setp"}, {"BRA", "bra", 24, true}});
  add_iterations(1);
  made.insert(made.end(), {{"STG.E", "st.global"}, {"EXIT", "st.global"}});
  return made;
}

std::vector<int> without_guards(Route route) {
  std::erase_if(route, [](int block) { return block % 2 == 0; });
  return route;
}

TEST(MachineCopies, AnUnrolledLoopTakesFourIterationsThenTwoThenOne) {
  const Assembled assembled(summing, unrolled_by_four());
  EXPECT_THAT(without_guards(assembled.route(path_of(11))), ElementsAre(1, 1, 3, 5));
  EXPECT_THAT(without_guards(assembled.route(path_of(8))), ElementsAre(1, 1));
  EXPECT_THAT(without_guards(assembled.route(path_of(1))), ElementsAre(5));
  EXPECT_EQ(assembled.route(path_of(8)).back(), 6);
  EXPECT_EQ(assembled.kernel.program().basic_blocks[1].counted.value().unrolling, 4);
}

TEST(MachineCopies, ALaunchRunsThemInTheProportionsOfThePathsSeen) {
  const Assembled assembled(summing, unrolled_by_four());
  Router router(assembled.kernel.program(), assembled.copies);
  router.route_of(path_of(10));
  const std::vector<double> executions = router.executions({100, 1000, 100}, assembled.code.blocks.size());
  EXPECT_DOUBLE_EQ(executions[1], 200);
  EXPECT_DOUBLE_EQ(executions[3], 100);
  EXPECT_DOUBLE_EQ(executions[5], 0);
}

TEST(MachineCopies, WhatIsMovedOutOfALoopRunsOnce) {
  const Assembled assembled(summing, {{"LDG.E", "ld.global"},
                                      {"FFMA", "fma"},
                                      {"IADD3", "add"},
                                      {"ISETP", "setp"},
                                      {"BRA", "bra", 1, true},
                                      {"STG.E", "st.global"},
                                      {"EXIT", "st.global"}});
  EXPECT_THAT(assembled.route(path_of(3)), ElementsAre(0, 1, 1, 1, 2));
  EXPECT_EQ(assembled.kernel.program().basic_blocks[1].counted.value().unrolling, 1);
}

TEST(MachineCopies, ABranchThatHasBecomeGuardsRunsEitherWay) {
  const Assembled assembled(
      "setp.eq.u32 %p0, %t, 0; @%p0 bra END; ld.global.u32 %r2, [%from]; END: st.global.u32 [%to], %r2;",
      {{"ISETP", "setp"},
       {"LDG.E", "ld.global", no_index, true},
       {"STG.E", "st.global"},
       {"EXIT", "st.global"}});
  EXPECT_THAT(assembled.route({0, 1, 2}), ElementsAre(0));
  EXPECT_THAT(assembled.route({0, 2}), ElementsAre(0));
}

TEST(MachineCodes, LeaveOutASlowPathAndTakeInARoutineThatAlwaysRuns) {
  const auto names = [](const std::vector<Made>& made) {
    std::string all;
    const Assembled assembled("div.rn.f32 %r2, %t, %i; st.global.u32 [%to], %r2;", made);
    for (const sass::Instruction& each : assembled.code.listed) all += each.name + " ";
    return all;
  };
  std::vector<Made> made{
      {"MUFU", "div"}, {"BRA", "div", 3, true}, {"CALL", "div", 5, false, "`($__cuda_div)"},
      {"STG", "st"},   {"EXIT", "st"},          {"FFMA", "div"},
      {"RET", "div"}};
  EXPECT_EQ(names(made), "MUFU BRA STG EXIT ");
  made[1] = {"MOV", "div"};
  EXPECT_EQ(names(made), "MUFU MOV CALL FFMA STG EXIT ");
}

TEST(MachineCodes, TellASpillFromAnArrayInLocalMemory) {
  const Assembled assembled("{ .local .b32 own[4]; st.local.u32 [own], %t; add.u32 %r2, %t, 1; }",
                            {{"STL", "st.local"}, {"STL", "add"}, {"LDL", "st.local"}, {"EXIT", "add"}});
  EXPECT_FALSE(assembled.code.instructions[0].is_spill);
  EXPECT_TRUE(assembled.code.instructions[1].is_spill);
  EXPECT_TRUE(assembled.code.instructions[2].is_spill);
}

TEST(MachineRequests, AJoinedLoadTakesItsNeighbourAlong) {
  const std::string body = "ld.shared.u32 %r2, [tile]; ld.shared.f32 %r3, [tile+4];";
  const Assembled joined(body, {{"LDS.64", "ld.shared.u32"}, {"EXIT", "ld.shared.f32"}});
  EXPECT_EQ(joined.op("ld.shared.u32").issued_bytes, 8);
  EXPECT_EQ(joined.op("ld.shared.f32").issued_share, 0);
  const Assembled apart(body,
                        {{"LDS", "ld.shared.u32"}, {"LDS", "ld.shared.f32"}, {"EXIT", "ld.shared.f32"}});
  EXPECT_EQ(apart.op("ld.shared.u32").issued_bytes, 4);
  EXPECT_EQ(apart.op("ld.shared.f32").issued_share, 1);
}

TEST(MachineRequests, ALoadThatIsJoinedAcrossIterationsIsIssuedInOneOfFour) {
  const Assembled assembled(replace_all(summing, "ld.global.f32 %r3, [%from]", "ld.shared.f32 %r3, [tile]"),
                            {{"S2R", "mov"},
                             {"LDS.128", "ld.shared"},
                             {"FFMA", "fma"},
                             {"FFMA", "fma"},
                             {"FFMA", "fma"},
                             {"FFMA", "fma"},
                             {"BRA", "bra", 1, true},
                             {"STG", "st"},
                             {"EXIT", "st"}});
  EXPECT_EQ(assembled.op("ld.shared").issued_bytes, 16);
  EXPECT_EQ(assembled.op("ld.shared").issued_share, 0.25);
}

TEST(MachineRequests, AnAtomicIsAggregatedOnlyIfOneThreadIsElected) {
  const std::string body = "red.global.add.u32 [%out], 1;";
  EXPECT_TRUE(
      Assembled(body,
                {{"REDUX.SUM", "red"}, {"ISETP", "red"}, {"REDG", "red", no_index, true}, {"EXIT", "red"}})
          .op("red")
          .is_aggregated);
  EXPECT_FALSE(Assembled(body, {{"REDG", "red"}, {"EXIT", "red"}}).op("red").is_aggregated);
}

TEST(ThinnedRoutes, AreCutOffIfTheyHaveNoLoop) {
  EXPECT_LT(thinned(Route(1'000'000, 0), 0.001, {{0, 1}}, {}).size(), 10'000);
}

TEST(ThinnedRoutes, AreShorterAndWeighTheSame) {
  // Block 1 starts each of 50 iterations of a loop, within which block 2 goes round 20 times.
  const std::vector<MachineBlock> blocks{{0, 1}, {1, 2, 0}, {2, 3, 1}, {3, 4}};
  const std::vector<MachineLoop> loops{{}, {0, 2}};
  Route route{0};
  for (int outer = 0; outer < 50; ++outer) {
    route.push_back(1);
    route.insert(route.end(), 20, 2);
  }
  route.push_back(3);
  for (const double share : {1.0, 0.3, 0.02}) {
    const std::vector<WeightedBlock> kept = thinned(route, share, blocks, loops);
    std::array<double, 4> weights{};
    for (const WeightedBlock& each : kept) weights.at(each.block) += each.weight;
    EXPECT_THAT(weights, ::testing::Pointwise(::testing::DoubleNear(0.01), {1.0, 50.0, 1000.0, 1.0}));
    EXPECT_NEAR(kept.size(), share * 1052, 8);
  }
}

}  // namespace
}  // namespace kapbench::explain::test
