#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "explain/interpreter/interpreter.hpp"

namespace kapbench::explain::test {

using Words = std::vector<std::uint32_t>;

struct KernelSetup {
  Extents grid = {1};
  Extents block = {32};
  Index words = 1024;  ///< the length of each array
  Index shared_bytes = 0;
  std::string declarations = {};  ///< PTX that goes before the kernel
  Extents cluster = {};
  Index resident = 16;          ///< the clusters that run at once, if they communicate
  int unrolling = 1;            ///< of each loop that is counted
  Index read_back = INT64_MAX;  ///< the most words of `out` that a run gives
};

/// A launch of a kernel with this body. It has two arrays of words: `in`, in which each holds its index, and
/// `out`, which holds zeros. The body finds these registers ready:
///
///   %t, %i      the thread's index along x, in its block and in the grid
///   %in, %out   the arrays' addresses
///   %from, %to  the addresses of their word %i
///
/// It may use %r0 to %r15, %rd0 to %rd7, %p0 to %p3, and the 1024 shared words `tile`.
class PtxKernel {
 public:
  explicit PtxKernel(const std::string& body, const KernelSetup& setup = {});
  PtxKernel(const PtxKernel&) = delete;

  const Program& program() const { return program_; }
  Program& program() { return program_; }
  /// The last op of the body's first instruction whose name starts like this.
  int op(const std::string& start) const;

 private:
  ptx::Module module_;
  kernel::Launch launch_;
  Program program_;
};

/// What a run of all blocks has left.
struct Outcome {
  bool ends = true;
  Words out;
  std::vector<InstructionFinding> findings;
  std::vector<LaneMask> stores;  ///< the active lanes of each request that writes global memory

  /// The first words of `out`.
  Words first(std::size_t count) const { return {out.begin(), out.begin() + static_cast<Index>(count)}; }
};

Outcome run(const std::string& body, const KernelSetup& setup = {}, const InterpreterSettings& settings = {});

Words words_of(std::uint32_t count, const std::function<std::uint32_t(std::uint32_t)>& word);

}  // namespace kapbench::explain::test
