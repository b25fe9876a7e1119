#pragma once

#include "core/version.hpp"
#include "device/runtime.hpp"
#include "results/result.hpp"

namespace kapbench::cli {

inline BuildFacts build_facts() {
  const Toolchain tools = toolchain();
  return {version(), commit(), tools.compiler, compile_flags(), tools.kokkos, tools.kokkos_kernels};
}

}  // namespace kapbench::cli
