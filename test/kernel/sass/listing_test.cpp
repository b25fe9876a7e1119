#include "kernel/sass/listing.hpp"

#include <gmock/gmock.h>

#include <regex>

#include "core/files.hpp"

namespace kapbench::kernel::sass {
namespace {

std::string listing() { return read_file(KAPBENCH_SOURCE_DIR "/test/fuzz/seeds/listing/loop.sass"); }

TEST(Listings, GiveAKernelWithItsCalleesAndNoOtherFunction) {
  std::vector<std::string> names;
  for (const Instruction& each : read_kernel(listing(), "k")) names.push_back(each.name);
  EXPECT_THAT(names, ::testing::ElementsAre("S2R", "LDS.128", "FFMA", "CALL.REL.NOINC", "BRA", "EXIT",
                                            "RET.ABS.NODEC"));
}

TEST(Listings, TieInstructionsToLinesAndLabels) {
  const Code code = read_kernel(listing(), "k");
  EXPECT_EQ(code[1].ptx_line, 6);
  EXPECT_EQ(code[3].ptx_line, 7);
  EXPECT_EQ(code[3].target, 6);
  EXPECT_EQ(code[4].target, 1);
  EXPECT_TRUE(code[4].is_guarded);
  EXPECT_FALSE(code[5].is_guarded);
  EXPECT_EQ(code[1].opcode(), "LDS");
  EXPECT_TRUE(code[1].has("128"));
  EXPECT_FALSE(code[1].has("12"));
}

TEST(Listings, TellWhatAnInstructionWaitsFor) {
  const Code code = read_kernel(listing(), "k");
  EXPECT_EQ(code[0].control.result, 0);
  EXPECT_EQ(code[1].control.awaited, 1U);
  EXPECT_EQ(code[1].control.result, 1);
  EXPECT_EQ(code[2].control.awaited, 2U);
  EXPECT_EQ(code[2].control.stall, 4);
  EXPECT_EQ(code[2].control.result, Control::none);
}

TEST(Listings, WithoutTheKernelOrItsControlBitsAreRefused) {
  EXPECT_THROW(read_kernel(listing(), "absent"), Unreadable);
  EXPECT_THROW(read_kernel(std::regex_replace(listing(), std::regex("\n */\\* 0x.*"), ""), "k"), Unreadable);
}

}  // namespace
}  // namespace kapbench::kernel::sass
