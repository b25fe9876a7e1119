#pragma once

#include "backends/runtime.hpp"
#include "core/version.hpp"
#include "results/file/result.hpp"

namespace kapbench::cli {

inline BuildFacts build_facts() {
  const Toolchain tools = toolchain();
  return {version(), commit(), tools.compiler, compile_flags(), tools.kokkos, tools.kokkos_kernels};
}

}  // namespace kapbench::cli
