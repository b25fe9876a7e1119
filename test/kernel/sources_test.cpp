#include "kernel/sources.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

namespace kapbench::kernel {
namespace {

namespace fs = std::filesystem;

TEST(Sources, AFileBehindALinkIsKnownByItsRealPath) {
  const fs::path folder = fs::canonical(testing::TempDir()) / ("sources-" + std::to_string(getpid()));
  fs::create_directories(folder / "real");
  fs::create_directory_symlink("real", folder / "link");
  std::ofstream(folder / "real/a.cu") << "#include \"b.cuh\"\n";
  std::ofstream(folder / "real/b.cuh") << "\n";
  EXPECT_THAT(own_files({.file = folder / "link/a.cu"}),
              testing::ElementsAre(folder / "real/a.cu", folder / "real/b.cuh"));
  fs::remove_all(folder);
}

}  // namespace
}  // namespace kapbench::kernel
