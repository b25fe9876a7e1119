#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "explain/interpreter/observer.hpp"

namespace kapbench::explain {

/// How many turns atomics take at the busiest place of global memory.
class AtomicContention {
 public:
  struct Turns {
    double all = 0;
    double on_one_real = 0;  ///< floating-point atomics on a single sector are slower
  };

  /// `is_real` tells that it is on floating-point numbers.
  void add(const WarpRequest& request, double transactions, bool is_real, Index block);
  /// Each block that ran stands for `weight` blocks.
  Turns turns(double weight, double blocks_run) const;

 private:
  struct Spot {
    double turns = 0;
    std::array<double, 16> real_turns = {};  ///< on each of its sectors
    Index blocks = 0;
    Index last_block = -1;
  };

  std::unordered_map<Bits, Spot> spots_;
};

/// How often loops of compare-and-swap change the same words of global memory.
class SwapContention {
 public:
  struct Swaps {
    double all = 0;
    double on_one_word = 0;  ///< the busiest
    /// The sum of the squares of each word's swaps, at the place where that is largest. A thread's tries grow
    /// with the others that want its word.
    double pairs_at_one_spot = 0;
  };

  void add(Bits address);
  /// Each block that ran stands for `weight` blocks.
  Swaps swaps(double weight) const;

 private:
  std::unordered_map<Bits, double> by_word_;
  double all_ = 0;
};

/// How many plain stores the L2 has to take in turn at its busiest line.
class StoreContention {
 public:
  /// A store's turn takes this many cycles of the multiprocessors' clock.
  static constexpr double cycles_a_store = 23;

  void add(const WarpRequest& request, Index block);
  /// Each block that ran stands for `weight` blocks.
  double turns(double weight) const;

 private:
  struct Line {
    Index stores = 0;
    Index blocks = 0;
    Index last_block = -1;
  };

  bool merges(Bits line);

  std::vector<Bits> recent_;  ///< the lines last stored to, the latest at the end
  std::unordered_map<Bits, Line> lines_;
};

}  // namespace kapbench::explain
