#include <fstream>

#include "device/googletest.hpp"
#include "device/host_machine.hpp"

namespace kapbench {
namespace {

TEST(CpuTicks, AreReadFromTheSumOverAllCpus) {
  const std::string path = testing::TempDir() + "kapbench-stat";
  std::ofstream(path) << "cpu  100 20 3 7000 800 4000 50000 66 9 9\ncpu0 1 1 1 1 1 1 1 1 1 1\n";
  const CpuTicks ticks = CpuTicks::read(path);
  std::remove(path.c_str());
  EXPECT_EQ(ticks.busy, 54123);
  EXPECT_EQ(ticks.stolen, 66);
  EXPECT_EQ(CpuTicks::read(path).stolen, 0);
}

TEST(CpuTicks, OnlyALargeShareOfStolenTimeCounts) {
  const CpuTicks before{1000, 500};
  EXPECT_TRUE((CpuTicks{1090, 510}).much_stolen_since(before));
  EXPECT_FALSE((CpuTicks{1091, 510}).much_stolen_since(before));
  EXPECT_FALSE((CpuTicks{1000, 501}).much_stolen_since(before));
}

}  // namespace
}  // namespace kapbench
