#include "explain/timing/predicted.hpp"

namespace kapbench::explain::test {
namespace {

Index resident_blocks(const DeviceProfile& device, Index threads, Index registers, Index shared_bytes,
                      Index grid = 1 << 20) {
  return occupancy_of(grid, {divide_up(threads, 32), registers, shared_bytes}, device).blocks;
}

// The expected values are those of cudaOccMaxActiveBlocksPerMultiprocessor, in CUDA 13.0's cuda_occupancy.h.
TEST(Occupancies, AreThoseOfNvidiasCalculatorOnAnH100) {
  const std::vector<std::array<Index, 4>> threads_registers_shared_blocks{
      {32, 16, 0, 32},     {256, 32, 0, 8},     {1024, 32, 0, 2},    {96, 32, 0, 21},
      {100, 32, 0, 16},    {256, 33, 0, 6},     {256, 64, 0, 4},     {128, 72, 0, 7},
      {96, 168, 0, 4},     {256, 255, 0, 1},    {1024, 65, 0, 0},    {128, 32, 16384, 13},
      {128, 32, 49152, 4}, {128, 32, 45568, 5}, {128, 32, 45569, 4}, {128, 32, 232448, 1},
      {128, 32, 232449, 0}};
  for (const auto& [threads, registers, shared, blocks] : threads_registers_shared_blocks)
    EXPECT_EQ(resident_blocks(h100(), threads, registers, shared), blocks)
        << threads << " " << registers << " " << shared;
}

TEST(Occupancies, OfSmallBlocksDependOnTheArchitecture) {
  DeviceProfile device = h100();
  for (const auto& [name, blocks] :
       {std::pair("sm75", 16), {"sm80", 32}, {"sm86", 16}, {"sm89", 24}, {"sm100", 32}, {"sm120", 24}}) {
    device.architecture = name;
    EXPECT_EQ(resident_blocks(device, 32, 16, 0), blocks) << name;
  }
}

TEST(Occupancies, ASmallGridIsSpreadOverAllMultiprocessors) {
  EXPECT_EQ(resident_blocks(h100(), 256, 32, 0, 132), 1);
  EXPECT_EQ(resident_blocks(h100(), 256, 32, 0, 133), 2);
}

TEST(Occupancies, NameTheirBound) {
  using Bound = Occupancy::Bound;
  const auto bound = [](Index grid, const BlockNeeds& needs) {
    return occupancy_of(grid, needs, h100()).bound;
  };
  EXPECT_EQ(bound(1 << 20, {8, 32, 0}), Bound::threads);
  EXPECT_EQ(bound(1 << 20, {1, 32, 0}), Bound::blocks);
  EXPECT_EQ(bound(1 << 20, {8, 64, 0}), Bound::registers);
  EXPECT_EQ(bound(1 << 20, {8, 32, 48 * kib}), Bound::shared_memory);
  EXPECT_EQ(bound(200, {8, 32, 0}), Bound::grid);
}

TEST(Occupancies, AchieveLessInALastWaveThatIsPartlyEmpty) {
  EXPECT_DOUBLE_EQ(occupancy_of(2 * 1056, {8, 32, 0}, h100()).achieved_warps, 64);
  EXPECT_DOUBLE_EQ(occupancy_of(1056 + 528, {8, 32, 0}, h100()).achieved_warps, 48);
}

TEST(Occupancies, CountStaticAndDynamicSharedMemory) {
  const PtxKernel kernel("st.shared.u32 [tile], 0;", {.grid = {1 << 20}, .shared_bytes = 71 * kib});
  const Occupancy occupancy = occupancy_of(1 << 20, {1, 32, kernel.program().shared_bytes}, h100());
  EXPECT_EQ(occupancy.blocks, 3);
  EXPECT_EQ(occupancy.shared_bytes, 3 * (71 + 4 + 1) * kib);
}

}  // namespace
}  // namespace kapbench::explain::test
