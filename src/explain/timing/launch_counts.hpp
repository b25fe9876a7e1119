#pragma once

// Runs a launch within a budget of work, and counts what it does. Faults are looked for in every block that
// runs.
//
// First one thread takes a sample of the blocks (sample.hpp), which tells what all would cost. If that fits
// the budget, all cores run the rest. Otherwise the sample grows, and each stratum's mean counts stand for
// all its blocks. Blocks that communicate cannot be sampled: they run in order on one thread, until the
// budget is spent.
//
// Work is counted and not timed, sums are exact, and atomics are applied in the order of their blocks. So
// every host takes the same sample and gives the same answer, with any number of cores.

#include "explain/interpreter/interpreter.hpp"
#include "explain/timing/counts.hpp"

namespace kapbench::explain {

/// A launch's counts, from all its blocks or from some.
struct LaunchCounts {
  ExecutionCounts counts;
  std::vector<ByArray<SiteExamples>> examples = {};
  std::vector<InstructionFinding> findings = {};
  bool ends = true;          ///< if not, the counts mean nothing
  Index blocks_run = 0;      ///< to their end; with none, the counts mean nothing either
  double all_work = 0;       ///< about what all blocks take, as Interpreter::work counts it
  double uncertainty = 0;    ///< twice the standard error of the blocks' mean size, as a share of it
  double largest_block = 1;  ///< the largest block's size over the mean
  AtomicContention::Turns hottest_atomics = {};
  SwapContention::Swaps swaps = {};
  double hottest_stores = 0;  ///< see StoreContention
};

struct CountingSettings {
  InterpreterSettings interpreter = {};
  Index resident_blocks = 1;  ///< on the whole GPU
  /// All blocks run if that takes no more work for each of two cores.
  Index work_for_all = 2'000'000'000;
  Index work_for_sample = 400'000'000;
  /// Is told the work of all blocks, as soon as that can be guessed, and which of them is far larger than
  /// most, if one is.
  std::function<void(double work, Index largest)> on_estimate = {};
};

/// Throws CannotRun and RunAgain.
LaunchCounts count_launch(const Program& program, const Architecture& rules, GlobalMemory& memory,
                          const CountingSettings& settings);

}  // namespace kapbench::explain
