#include <gtest/gtest.h>

#include "compile/compilations.hpp"
#include "compile/toolchain.hpp"
#include "harness/plugin_kernel.hpp"

namespace kapbench {
namespace {

TEST(CountersLibrary, LoadsInAProgramWithoutCudasRuntime) {
  const std::filesystem::path folder = KAPBENCH_SOURCE_DIR "/runtime";
  const compile::Request request{{.file = folder / "counters.cu", .folder = folder},
                                 {compile::Product::library}};
  try {
    EXPECT_NE(symbol_in(compile::get(request).code, "kapbench_count"), nullptr);
  } catch (const compile::NoCompiler& lack) {
    GTEST_SKIP() << lack.what();
  }
}

}  // namespace
}  // namespace kapbench
