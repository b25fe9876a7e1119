#include "explain/patch/edits/other_launches.hpp"

#include "explain/patch/parsed_kernel.hpp"

namespace kapbench::explain::patch::test {
namespace {

using OtherLaunches = WithParser;

TEST_F(OtherLaunches, AreAnyUseOfTheKernelButADeclaration) {
  const std::string kernel = "__global__ void k(float* a) {}\n";
  EXPECT_FALSE(
      is_launched_in_source(parse(kernel + "__global__ void k(float*);\nvoid f() { g<<<1, 1>>>(); }")));
  for (const std::string use : {"void f() { k<<<1, 32>>>(0); }", "void f() { launch((void*)k); }",
                                "#define GO k<<<1, 32>>>(0)\nvoid f() { GO; }"})
    EXPECT_TRUE(is_launched_in_source(parse(kernel + use))) << use;
}

TEST_F(OtherLaunches, AreTheCasesThatReachItsFileAndName) {
  const KernelSource& source = parse_body("");
  const auto counts = [&](const OtherCase& other) { return cases_of_kernel(source, {&other}).size() == 1; };
  EXPECT_TRUE(counts({{"/main.cu", "/k.cu"}, "k", {32}}));
  EXPECT_TRUE(counts({{"/k.cu"}, "", {32}}));
  EXPECT_FALSE(counts({{"/k.cu"}, "g", {32}}));
  EXPECT_FALSE(counts({{"/other.cu"}, "k", {32}}));
}

}  // namespace
}  // namespace kapbench::explain::patch::test
