#include "explain/timing/time_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "explain/timing/fitted.hpp"
#include "explain/timing/schedule.hpp"

namespace kapbench::explain {
namespace {

/// Parts that are about equally busy make each other wait. With 1 their times would add up, and with infinity
/// only the longest would count.
double overlapped(std::initializer_list<double> times, double exponent) {
  double sum = 0;
  for (const double time : times) sum += std::pow(time, exponent);
  return std::pow(sum, 1 / exponent);
}

/// A limit, and what each instruction adds to it.
struct PartTime {
  HardwareLimit limit;
  std::vector<double> by_instruction;
};

class LimitModel {
 public:
  LimitModel(const Workload& workload, const DeviceProfile& device)
      : workload_(workload), device_(device), demands_(demands_of(workload, device)) {}

  /// All but latency. The first three are the memory, the L2 and the L1.
  std::vector<PartTime> throughputs() const {
    const PartTime banks = of_stations("banks", {Station::banks});
    PartTime l1 = of_stations("L1", {Station::l1, Station::banks});
    // The L1 and shared memory are one array, so their times add up, under the name of the larger.
    if (2 * banks.limit.seconds > l1.limit.seconds) l1.limit.name = "banks";
    PartTime l2 = of_stations("L2", {Station::from_l2, Station::to_l2});
    // Data travels to the L2 and from it on separate paths.
    l2.limit.seconds =
        std::max(overlapped({seconds_at(Station::from_l2), seconds_at(Station::to_l2)}, 2), hot_stores());
    PartTime atomics = of_stations("atomics", {Station::atomics, Station::shared_atomics});
    atomics.limit.seconds =
        std::max({seconds_at(Station::atomics), seconds_at(Station::shared_atomics), hot_atomics()});
    return {of_stations("memory", {Station::memory}),     l2,      l1,
            of_stations("constant", {Station::constant}), atomics, issue()};
  }

  PartTime latency() const {
    ScheduledTime time = simulate_schedule(workload_, demands_, device_, false);
    return {{"latency", time.cycles / device_.clock_rate()}, std::move(time.waits)};
  }

  /// Raises the atomics' limit, if loops of compare-and-swap crowd.
  double seconds(std::vector<PartTime>& parts) const {
    const double scheduled =
        simulate_schedule(workload_, demands_, device_, true).cycles / device_.clock_rate();
    double longest = scheduled;
    for (const PartTime& part : parts) longest = std::max(longest, part.limit.seconds);
    longest = std::max(longest, overlapped({parts[0].limit.seconds, parts[1].limit.seconds,
                                            parts[2].limit.seconds * fitted::l1_in_path},
                                           fitted::path_exponent));
    const double swapping = swap_loops(longest);
    HardwareLimit& atomics =
        std::ranges::find(parts, "atomics", [](const PartTime& each) { return each.limit.name; })->limit;
    atomics.seconds = std::max(atomics.seconds, swapping);
    const auto fetched = std::ranges::count_if(
        workload_.instructions, [](const WorkInstruction& each) { return each.executions > 0; });
    return overlapped({longest, swapping}, 3) + device_.launch_seconds + fitted::cold_seconds +
           fitted::first_fetch * static_cast<double>(fetched) / device_.clock_rate();
  }

 private:
  /// `cycles_of(demand)` is for one execution.
  template <class Cycles>
  PartTime summed(const char* name, const Cycles& cycles_of) const {
    const double seconds_a_cycle =
        busiest_blocks(workload_, device_) / workload_.blocks / device_.clock_rate();
    PartTime part{{name, 0}, {}};
    for (std::size_t at = 0; at < demands_.size(); ++at) {
      part.limit.seconds += part.by_instruction.emplace_back(workload_.instructions[at].executions *
                                                             cycles_of(demands_[at]) * seconds_a_cycle);
    }
    return part;
  }

  PartTime of_stations(const char* name, std::initializer_list<Station> stations) const {
    return summed(name, [&](const Demand& demand) {
      double cycles = 0;
      for (const Station station : stations) cycles += demand.stations(station);
      return cycles;
    });
  }

  double seconds_at(Station station) const { return of_stations("", {station}).limit.seconds; }

  /// The schedulers, or the busiest of their pipes. A block of few warps leaves some without work.
  PartTime issue() const {
    const double schedulers = std::min(4, workload_.warps * workload_.resident);
    PartTime longest = summed("issue", [&](const Demand& demand) { return demand.issue / schedulers; });
    for (std::size_t pipe = 0; pipe < PipeCycles().size(); ++pipe) {
      PartTime own = summed("issue", [&](const Demand& demand) { return demand.pipes[pipe] / schedulers; });
      if (own.limit.seconds > longest.limit.seconds) longest = std::move(own);
    }
    return longest;
  }

  double hot_stores() const {
    return workload_.hottest_stores * StoreContention::cycles_a_store / device_.clock_rate();
  }

  double hot_atomics() const {
    return std::max(workload_.hottest_atomics.all / device_.hot_atomic_rate,
                    workload_.hottest_atomics.on_one_real / device_.hot_real_atomic_rate);
  }

  /// A swap succeeds only with the word's latest value, so each takes a trip to the L2 and back. If threads
  /// come faster than that they pile up, and every success costs a try of a fifth of those that wait.
  double swap_loops(double seconds_of_rest) const {
    const SwapContention::Swaps& swaps = workload_.swaps;
    const double in_turn = swaps.on_one_word * fitted::swap_trip * device_.l2_latency;
    if (in_turn < seconds_of_rest) return in_turn;
    const double threads = workload_.blocks * workload_.warps * warp_size;
    const double at_once = std::min(1.0, workload_.resident * device_.multiprocessors / workload_.blocks) /
                           std::max(1.0, swaps.all / threads);
    return overlapped(
        {in_turn, swaps.pairs_at_one_spot * at_once * fitted::swap_trying / device_.hot_atomic_rate}, 3);
  }

  const Workload& workload_;
  const DeviceProfile& device_;
  std::vector<Demand> demands_;
};

}  // namespace

double predict_seconds(const Workload& workload, const DeviceProfile& device) {
  const LimitModel model(workload, device);
  std::vector<PartTime> parts = model.throughputs();
  return model.seconds(parts);
}

PredictedTime predict_time(const Workload& workload, const DeviceProfile& device) {
  const LimitModel model(workload, device);
  std::vector<PartTime> parts = model.throughputs();
  PredictedTime time{model.seconds(parts), {}, std::vector<double>(workload.instructions.size())};
  parts.push_back(model.latency());
  // The lots of the two simulations differ.
  parts.back().limit.seconds = std::min(parts.back().limit.seconds, time.seconds);
  const auto weight_of = [&](const PartTime& part) { return std::pow(part.limit.seconds / time.seconds, 3); };
  double weights = 0;
  for (const PartTime& part : parts) weights += weight_of(part);
  for (const PartTime& part : parts) {
    time.limits.push_back(part.limit);
    const double all = std::accumulate(part.by_instruction.begin(), part.by_instruction.end(), 0.0);
    for (std::size_t at = 0; all > 0 && at < part.by_instruction.size(); ++at)
      time.by_instruction[at] += time.seconds * weight_of(part) / weights * part.by_instruction[at] / all;
  }
  std::ranges::stable_sort(time.limits, std::greater(), &HardwareLimit::seconds);
  return time;
}

}  // namespace kapbench::explain
