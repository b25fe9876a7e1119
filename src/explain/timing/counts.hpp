#pragma once

#include <algorithm>
#include <map>

#include "explain/access/access_report.hpp"
#include "explain/interpreter/observer.hpp"
#include "explain/timing/contention.hpp"

namespace kapbench::explain {

/// An op's accesses to one kind of memory; a copy, or a generic address, has several.
struct AccessSite {
  enum Memory { global, shared, local, constant, kinds };

  int op = 0;
  Memory memory = global;

  static AccessSite of(const WarpRequest& request);
  static AccessSite at(std::size_t position) {
    return {static_cast<int>(position / kinds), static_cast<Memory>(position % kinds)};
  }
  std::size_t position() const { return std::size_t{kinds} * op + memory; }
};

/// The totals of a site's requests, and the further sums that the time model and the fixes need.
struct AccessCount : Totals {
  double lines = 0;
  double passes = 0;  ///< a request passes through the banks that the L1 and shared memory have in common
  /// An atomic that loops in shared memory reads these wavefronts. One thread of each bank wins each round.
  double reloads = 0;
  double collisions = 0;  ///< the turns of an atomic that go to a sector which it has been to
  double used_bytes = 0;
  double if_split = 0;  ///< the transactions if each member of a structure had an array of its own

  void add(const AccessCount& other, double times = 1);
};

/// An entry for each array that a site's requests go to, which is mostly one.
template <class Entry>
class ByArray {
 public:
  Entry& operator[](const MemoryRegion* region) {
    for (auto& [own, entry] : entries_) {
      if (own == region) return entry;
    }
    return entries_.emplace_back(region, Entry{}).second;
  }
  /// The array must have an entry.
  const Entry& at(const MemoryRegion* region) const {
    return std::ranges::find(entries_, region, &std::pair<const MemoryRegion*, Entry>::first)->second;
  }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<std::pair<const MemoryRegion*, Entry>> entries_;
};

/// What some blocks of a launch do.
struct ExecutionCounts {
  explicit ExecutionCounts(const Program& program)
      : sites(AccessSite::kinds * program.ops.size()),
        basic_blocks(program.basic_blocks.size()),
        lanes(program.basic_blocks.size()) {}

  void add(const ExecutionCounts& other, double times);
  /// The sum over all arrays.
  AccessCount of(int op, AccessSite::Memory memory = AccessSite::global) const;
  const ByArray<AccessCount>& at(AccessSite site) const { return sites[site.position()]; }

  std::vector<ByArray<AccessCount>> sites;
  std::vector<double> basic_blocks;  ///< how often a warp runs each
  std::vector<double> lanes;         ///< how often a thread does
  double size = 0;                   ///< instructions and transactions, as a measure of work
};

/// What is kept of a site's requests beside their sums.
struct SiteExamples {
  CountedRequest worst = {};
  Totals of_worst = {};
  Totals most_wasteful = {};
  Bits lowest = ~Bits{0};  ///< of the requests' first addresses
  Bits highest = 0;
  /// Distinct requests to shared memory with their frequency, by a hash of their addresses.
  std::map<Bits, WeightedRequest> distinct = {};
};

/// Adds what blocks do to the counts that it is pointed at.
class ExecutionCounter final : public ExecutionObserver {
 public:
  ExecutionCounter(const Program& program, const Architecture& rules);

  void count_into(ExecutionCounts& counts) { counts_ = &counts; }
  /// Keeps the worse of each site's examples. Of equal ones that is its own, or `by_block` the earlier
  /// block's.
  void take_examples(const ExecutionCounter& other, bool by_block);

  void on_turn(Index block) override;
  void on_end(Index block) override;
  void on_basic_block(int warp, int basic_block, LaneMask active) override;
  void on_request(const WarpRequest& request) override;
  void on_swap(Bits address) override;

  std::vector<ByArray<SiteExamples>> examples;  ///< an entry for each site
  AtomicContention atomic_contention;
  SwapContention swap_contention;
  StoreContention store_contention;
  Index work = 0;            ///< see Interpreter::work
  double largest_block = 0;  ///< by `ExecutionCounts::size`
  Index number_of_largest = no_index;
  /// Bank conflicts and contention hardly differ between blocks, and keeping what shows them is slow.
  bool looks_closely = true;

 private:
  AccessCount cost_of(const WarpRequest& request);
  void keep_if_worse(SiteExamples& own, const WarpRequest& request, const AccessCount& cost) const;

  const Program& program_;
  const Architecture& rules_;
  std::vector<std::pair<Bits, AccessCount>> known_costs_;
  ExecutionCounts* counts_ = nullptr;
  Index block_ = no_index;
  int basic_block_ = 0;
  double block_size_ = 0;
  std::map<Index, double> paused_sizes_;
};

}  // namespace kapbench::explain
