#include "explain/timing/launch_counts.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/parallel.hpp"
#include "explain/timing/sample.hpp"

namespace kapbench::explain {
namespace {

double as_real(Index number) { return static_cast<double>(number); }

/// An interpreter, and what it has counted.
struct Worker {
  Worker(const Program& program, const Architecture& rules, GlobalMemory& memory,
         const InterpreterSettings& settings)
      : interpreter(program, memory, settings), counter(program, rules), counts(program) {
    counter.count_into(counts);
  }

  Interpreter interpreter;
  ExecutionCounter counter;
  ExecutionCounts counts;
};

class LaunchCounter {
 public:
  LaunchCounter(const Program& program, const Architecture& rules, GlobalMemory& memory,
                const CountingSettings& settings)
      : program_(program),
        rules_(rules),
        memory_(memory),
        settings_(settings),
        first_(program, rules, memory, settings.interpreter),
        result_{ExecutionCounts(program)} {}

  LaunchCounts count() && {
    program_.communicates ? run_in_order() : run_independently();
    result_.examples = std::move(first_.counter.examples);
    result_.findings = first_.interpreter.findings();
    // The workers have shared the blocks out by chance.
    std::ranges::stable_sort(later_findings_, {}, [](const InstructionFinding& finding) {
      return std::tuple(finding.block, finding.kind, finding.op, finding.other_op, finding.region);
    });
    std::ranges::move(later_findings_, std::back_inserter(result_.findings));
    return std::move(result_);
  }

 private:
  struct Stratum {
    ExecutionCounts counts;
    double clusters = 0;
    double squares = 0;  ///< of the clusters' sizes
    double work = 0;     ///< without that of filling arrays
  };

  Index spent() const { return first_.interpreter.work() + first_.counter.work; }

  void take_contention(double weight) {
    result_.hottest_atomics =
        first_.counter.atomic_contention.turns(weight, as_real(program_.grid.count()) / weight);
    result_.swaps = first_.counter.swap_contention.swaps(weight);
    result_.hottest_stores = first_.counter.store_contention.turns(weight);
  }

  void take_largest(double largest) {
    result_.largest_block = largest * as_real(program_.grid.count()) / std::max(1.0, result_.counts.size);
  }

  void run_in_order() {
    const Index resident = std::max<Index>(1, settings_.resident_blocks / program_.cluster.count());
    if (settings_.on_estimate) settings_.on_estimate(0, no_index);
    Index ended = 0;
    bool expects_all = false;
    const auto goes_on = [&](Index now_ended) {
      ended = now_ended;
      result_.all_work = as_real(spent()) / as_real(std::max<Index>(1, ended)) * as_real(clusters_);
      if (spent() > settings_.work_for_sample / 8 && !std::exchange(expects_all, true))
        memory_.expect_all_blocks();
      const bool is_hopeless = spent() > settings_.work_for_sample && ended > 2 * resident &&
                               result_.all_work > 2 * as_real(settings_.work_for_all);
      return spent() < settings_.work_for_all && !is_hopeless;
    };
    const Interpreter::End end =
        first_.interpreter.run_together(0, clusters_, resident, first_.counter, goes_on);
    if (end == Interpreter::End::finished) ended = clusters_;
    result_.ends = end != Interpreter::End::endless;
    result_.blocks_run = ended * program_.cluster.count();
    const double weight = as_real(clusters_) / as_real(std::max<Index>(1, ended));
    result_.counts.add(first_.counts, weight);
    take_largest(first_.counter.largest_block);
    take_contention(weight);
  }

  void run_independently() {
    run_sample(std::min(work_for_first_look, settings_.work_for_sample));
    if (!result_.ends) return;
    if (settings_.on_estimate) settings_.on_estimate(estimated_work(), outsized_block());
    const double cores = memory_.precautions.is_serial ? 1 : 2;
    const double most_work = cores * as_real(settings_.work_for_all);
    // The costs of the first requests are worked out afresh, which makes the first look the dearest.
    if (const double work = estimated_work(); work > most_work && work < 3 * most_work)
      run_sample(settings_.work_for_sample / 2);
    result_.all_work = estimated_work();
    take_contention(as_real(clusters_) / as_real(std::ssize(sampled_)));
    if (std::ssize(sampled_) < clusters_ && result_.all_work <= most_work) {
      if (run_rest(2 * most_work) || !result_.ends) return;
    } else {
      run_sample(settings_.work_for_sample);
      take_contention(as_real(clusters_) / as_real(std::ssize(sampled_)));
    }
    extrapolate();
  }

  void run_sample(Index work) {
    while (result_.ends && std::ssize(sampled_) < clusters_) {
      // One block is too few to tell an edge from the rest.
      if (sampled_.size() >= 2 && spent() + spent() / std::ssize(sampled_) / 2 >= work) break;
      const auto [position, cluster] = sample_.next();
      Stratum& stratum = strata_[position];
      const double size_before = stratum.counts.size;
      const Index work_before = spent() - first_.interpreter.work_of_filling();
      first_.counter.count_into(stratum.counts);
      result_.ends = first_.interpreter.run_cluster(cluster, first_.counter);
      sampled_.insert(cluster);
      ++stratum.clusters;
      stratum.squares += std::pow(stratum.counts.size - size_before, 2);
      stratum.work += as_real(spent() - first_.interpreter.work_of_filling() - work_before);
    }
    result_.blocks_run = std::ssize(sampled_) * program_.cluster.count();
  }

  /// The stratum whose clusters stand for those of this one. That is the largest, if none of its own has run.
  const Stratum& known_for(std::size_t position) const {
    return strata_[strata_[position].clusters > 0 ? position : 1];
  }
  double clusters_in(std::size_t position) const {
    return as_real(sample_.strata()[position].extents.count());
  }

  double estimated_work() const {
    double work = 0;
    for (std::size_t at = 0; at < strata_.size(); ++at)
      work += known_for(at).work / known_for(at).clusters * clusters_in(at);
    double bytes = 0;
    for (const MemoryRegion& region : program_.regions) bytes += as_real(region.bytes);
    const double filling =
        as_real(first_.interpreter.work_of_filling()) / as_real(std::ssize(sampled_)) * as_real(clusters_);
    return work + std::min(filling, bytes / 2);
  }

  Index outsized_block() const {
    double size = 0;
    for (std::size_t at = 0; at < strata_.size(); ++at)
      size += known_for(at).counts.size / known_for(at).clusters * clusters_in(at);
    const bool is_outsized =
        program_.cluster.count() == 1 && first_.counter.largest_block * as_real(clusters_) > 3 * size;
    return is_outsized ? first_.counter.number_of_largest : no_index;
  }

  void extrapolate() {
    double variance = 0;
    for (std::size_t at = 0; at < strata_.size(); ++at) {
      const Stratum& known = known_for(at);
      const double clusters = clusters_in(at);
      const double mean = known.counts.size / std::max(1.0, known.clusters);
      result_.counts.add(known.counts, clusters / std::max(1.0, known.clusters));
      if (strata_[at].clusters > 1)
        variance += (known.squares / known.clusters - mean * mean) / (known.clusters - 1) * clusters *
                    (clusters - known.clusters);
    }
    result_.uncertainty = 2 * std::sqrt(std::max(0.0, variance)) / std::max(1.0, result_.counts.size);
    take_largest(first_.counter.largest_block);
  }

  /// Returns false if that takes more than this work after all, or a block never ends.
  bool run_rest(double most_work) {
    memory_.expect_all_blocks();
    first_.counter.count_into(first_.counts);
    first_.counter.looks_closely = false;
    std::deque<Worker> others;
    for (int core = 0; core < usable_cpus() && !memory_.precautions.is_serial; ++core)
      others.emplace_back(program_, rules_, memory_, settings_.interpreter).counter.looks_closely = false;
    if (!(others.empty() ? run_rest_serially(most_work) : run_rest_in_parallel(others, most_work)))
      return false;
    double largest = first_.counter.largest_block;
    result_.counts = std::move(first_.counts);
    for (const Stratum& stratum : strata_) result_.counts.add(stratum.counts, 1);
    for (Worker& worker : others) {
      result_.counts.add(worker.counts, 1);
      largest = std::max(largest, worker.counter.largest_block);
      std::ranges::move(worker.interpreter.findings(), std::back_inserter(later_findings_));
      if (&worker != &others[0]) others[0].counter.take_examples(worker.counter, true);
    }
    if (!others.empty()) first_.counter.take_examples(others[0].counter, false);
    take_largest(largest);
    result_.blocks_run = program_.grid.count();
    return true;
  }

  bool run_rest_serially(double most_work) {
    for (Index cluster = 0; cluster < clusters_; ++cluster) {
      if (!sampled_.contains(cluster)) result_.ends = first_.interpreter.run_cluster(cluster, first_.counter);
      if (!result_.ends || as_real(spent()) > most_work) return false;
    }
    return true;
  }

  bool run_rest_in_parallel(std::deque<Worker>& workers, double most_work) {
    constexpr double work_of_a_chunk = 1e6;
    const auto chunk =
        static_cast<Index>(std::ceil(as_real(clusters_) / std::max(1.0, result_.all_work / work_of_a_chunk)));
    // The atomics that were put off are applied after each batch of chunks, which bounds their memory.
    const bool has_atomics = std::ranges::any_of(
        program_.ops, [](const Op& op) { return op.writes_memory() && (op.is_strong() || op.perform); });
    std::vector<std::vector<DeferredAtomic>> atomics((has_atomics ? 16 : 256) * workers.size());
    for (Index start = 0; start < clusters_; start += chunk * std::ssize(atomics)) {
      std::atomic<Index> next = 0;
      in_parallel(std::ssize(workers), [&](Index number) {
        for (Index own = next++; own < std::ssize(atomics); own = next++) {
          const Index first = start + own * chunk;
          try {
            run_chunk(workers[number], first, std::min(clusters_, first + chunk), atomics[own]);
          } catch (...) {
            next = std::ssize(atomics);
            throw;
          }
        }
      });
      for (std::vector<DeferredAtomic>& list : atomics) {
        for (const DeferredAtomic& atomic : list) atomic.apply();
        list.clear();
      }
      Index work = 0;
      for (const Worker& worker : workers) work += worker.interpreter.work();
      if (as_real(work) > most_work) return false;
    }
    return true;
  }

  void run_chunk(Worker& worker, Index first, Index end, std::vector<DeferredAtomic>& atomics) const {
    worker.interpreter.defer_atomics(atomics);
    // Which block stops first would be left to chance.
    try {
      for (Index cluster = first; cluster < end; ++cluster) {
        if (!sampled_.contains(cluster) && !worker.interpreter.run_cluster(cluster, worker.counter))
          memory_.require_serial();
      }
    } catch (const CannotRun&) {
      memory_.require_serial();
    }
  }

  static constexpr Index work_for_first_look = 30'000'000;

  const Program& program_;
  const Architecture& rules_;
  GlobalMemory& memory_;
  const CountingSettings& settings_;
  Index clusters_ = program_.clusters().count();
  Worker first_;
  BlockSample sample_{program_.clusters()};
  std::vector<Stratum> strata_{sample_.strata().size(), {ExecutionCounts(program_)}};
  std::unordered_set<Index> sampled_;
  std::vector<InstructionFinding> later_findings_;
  LaunchCounts result_;
};

}  // namespace

LaunchCounts count_launch(const Program& program, const Architecture& rules, GlobalMemory& memory,
                          const CountingSettings& settings) {
  return LaunchCounter(program, rules, memory, settings).count();
}

}  // namespace kapbench::explain
