#include "explain/timing/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <queue>

#include "core/hash.hpp"
#include "explain/timing/fitted.hpp"
#include "explain/timing/thinning.hpp"

namespace kapbench::explain {
namespace {

constexpr int schedulers = 4;

/// An instruction that waits or is waited for, and the plain ones after it.
struct Step {
  int first = 0;
  int count = 0;
  double stall = 0;
  double issue = 0;
  PipeCycles pipes = {};
};

struct Steps {
  std::vector<Step> all;
  std::vector<int> first_of_block;  ///< with one more entry for the end
};

Steps steps_of(const Workload& workload, const std::vector<Demand>& demands) {
  using Role = MachineInstruction::Role;
  constexpr int longest_step = 8;
  Steps steps;
  for (const MachineBlock& block : workload.machine_blocks) {
    steps.first_of_block.push_back(static_cast<int>(steps.all.size()));
    for (int at = block.first; at < block.end; ++at) {
      const WorkInstruction& instruction = workload.instructions[at];
      const bool is_plain = (instruction.role == Role::compute || instruction.role == Role::glue) &&
                            instruction.control.awaited == 0 &&
                            instruction.control.result == sass::Control::none;
      if (!is_plain || at == block.first || steps.all.back().count == longest_step) steps.all.push_back({at});
      Step& step = steps.all.back();
      ++step.count;
      step.stall += std::max(1, instruction.control.stall) * instruction.share;
      step.issue += demands[at].issue;
      for (std::size_t pipe = 0; pipe < step.pipes.size(); ++pipe)
        step.pipes[pipe] += demands[at].pipes[pipe];
    }
    steps.all.back().stall += fitted::jump * workload.instructions[block.end - 1].share;
  }
  steps.first_of_block.push_back(static_cast<int>(steps.all.size()));
  return steps;
}

using ThinRoutes = std::vector<std::vector<WeightedBlock>>;

/// How busy a part has been of late, from 0 to 1.
class RecentLoad {
 public:
  double add(double now, double cycles) {
    constexpr double memory_cycles = 2000;
    load_ =
        load_ * std::max(0.0, 1 - (now - std::exchange(last_, now)) / memory_cycles) + cycles / memory_cycles;
    return std::min(1.0, load_);
  }

 private:
  double load_ = 0;
  double last_ = 0;
};

class Schedule {
 public:
  Schedule(const Workload& workload, const std::vector<Demand>& demands, const Steps& steps,
           const std::vector<ThinRoutes>& routes, const DeviceProfile& device, bool has_queues)
      : waits(demands.size()),
        workload_(workload),
        demands_(demands),
        steps_(steps),
        routes_(routes),
        has_queues_(has_queues),
        l2_latency_(device.l2_latency * device.clock_rate() - fitted::l1_latency),
        memory_latency_((device.memory_latency - device.l2_latency) * device.clock_rate()),
        cycles_to_start_(device.multiprocessors * device.clock_rate() / device.block_rate),
        warps_(static_cast<std::size_t>(workload.resident) * workload.warps),
        blocks_(workload.resident) {}

  /// Returns the cycles that so many blocks take.
  double run(int blocks) {
    blocks_left_ = blocks;
    for (int slot = 0; slot < workload_.resident; ++slot) start_block(slot, 0);
    while (!ready_.empty()) {
      const int warp = ready_.top().second;
      ready_.pop();
      advance(warp);
    }
    return std::max(end_, std::ranges::max(stations_));
  }

  /// How many times as long the routes would have taken with all their iterations.
  double mean_weight() const { return weighted_cycles_ / std::max(1.0, all_cycles_); }

  std::vector<double> starts;  ///< of the blocks
  std::vector<double> waits;
  double instructions = 0;  ///< those that the blocks' whole routes have

 private:
  struct Scoreboard {
    double idle_at = 0;
    int instruction = 0;
  };

  struct RunningWarp {
    const WeightedBlock* next = nullptr;
    const WeightedBlock* end = nullptr;
    int step = 0;
    int end_step = 0;
    double weight = 1;
    /// Decides which executions advice has left. It is the same for a group of loads, and in all warps.
    double lot = 0.5;
    bool was_loading = false;
    double now = 0;
    std::array<Scoreboard, 8> scoreboards = {};
    std::vector<double> copies = {0};  ///< when each group is complete; the last is open
    double products = 0;
    bool has_arrived = false;
  };

  struct RunningBlock {
    int running = 0;
    std::vector<int> at_barrier = {};
    double latest = 0;
  };

  double draw() { return static_cast<double>(hash(++draws_) >> 11U) * 0x1p-53; }

  void start_block(int slot, double now) {
    if (blocks_left_-- <= 0) return;
    now = std::max(now, dispatcher_);
    dispatcher_ = now + cycles_to_start_;
    const ThinRoutes& routes = routes_[starts.size() % routes_.size()];
    starts.push_back(now);
    blocks_[slot] = {workload_.warps};
    for (int at = 0; at < workload_.warps; ++at) {
      const std::vector<WeightedBlock>& route = routes[at % routes.size()];
      const int warp = slot * workload_.warps + at;
      warps_[warp] = {route.data(), route.data() + route.size()};
      ready_.emplace(warps_[warp].now = now + fitted::warp_start * at, warp);
    }
  }

  /// Runs the warp for as long as no other is due earlier.
  void advance(int number) {
    RunningWarp& warp = warps_[number];
    while (true) {
      if (warp.step == warp.end_step && !enter_next_block(warp)) return leave(number);
      const Step& step = steps_.all[warp.step];
      const WorkInstruction& instruction = workload_.instructions[step.first];
      await_operands(warp, instruction);
      if (!ready_.empty() && ready_.top().first < warp.now) return ready_.emplace(warp.now, number);
      if (instruction.role == MachineInstruction::Role::barrier && !std::exchange(warp.has_arrived, true)) {
        const double served =
            queue(stations_(Station::l1), warp.now, demands_[step.first].stations(Station::banks));
        spend(warp, std::min(served, warp.now + fitted::barrier_backlog), no_index);
        blocks_[number / workload_.warps].at_barrier.push_back(number);
        return pass_barrier(number / workload_.warps, warp.now);
      }
      warp.has_arrived = false;
      take(warp, number % schedulers, step);
      ++warp.step;
    }
  }

  bool enter_next_block(RunningWarp& warp) {
    if (warp.next == warp.end) return false;
    const auto [block, weight] = *warp.next++;
    warp.step = steps_.first_of_block[block];
    warp.end_step = steps_.first_of_block[block + 1];
    warp.weight = weight;
    warp.was_loading = false;
    instructions += warp.weight * workload_.machine_blocks[block].size();
    return true;
  }

  void spend(RunningWarp& warp, double until, int instruction) {
    if (until <= warp.now) return;
    const double cycles = until - std::exchange(warp.now, until);
    all_cycles_ += cycles;
    weighted_cycles_ += cycles * warp.weight;
    if (instruction != no_index) waits[instruction] += cycles * warp.weight;
  }

  void await_operands(RunningWarp& warp, const WorkInstruction& instruction) {
    for (unsigned left = instruction.control.awaited; left != 0; left &= left - 1) {
      const Scoreboard& scoreboard = warp.scoreboards[std::countr_zero(left)];
      spend(warp, scoreboard.idle_at, scoreboard.instruction);
    }
  }

  void pass_barrier(int slot, double now) {
    RunningBlock& block = blocks_[slot];
    block.latest = std::max(block.latest, now);
    if (std::ssize(block.at_barrier) < block.running) return;
    for (const int number : block.at_barrier) {
      spend(warps_[number], block.latest + fitted::barrier_latency, no_index);
      ready_.emplace(warps_[number].now, number);
    }
    block.at_barrier.clear();
  }

  void leave(int number) {
    RunningWarp& warp = warps_[number];
    const int slot = number / workload_.warps;
    RunningBlock& block = blocks_[slot];
    block.latest = std::max(block.latest, warp.now);
    if (--block.running > 0) return pass_barrier(slot, warp.now);
    end_ = std::max(end_, block.latest);
    start_block(slot, block.latest + fitted::turnover);
  }

  /// Returns when the part has done these cycles, after all that came before.
  double queue(double& free_at, double now, double cycles) const {
    return !has_queues_ || cycles == 0 ? now : free_at = std::max(free_at, now) + cycles;
  }

  void take(RunningWarp& warp, int scheduler, const Step& step) {
    using Role = MachineInstruction::Role;
    const WorkInstruction& instruction = workload_.instructions[step.first];
    // Steps of the golden ratio cover the range evenly.
    const bool starts_group =
        !std::exchange(warp.was_loading, instruction.role == Role::load) || instruction.control.awaited != 0;
    if (starts_group && instruction.moves_data()) warp.lot = std::fmod(warp.lot + std::numbers::phi, 1.0);
    const double now = warp.now;
    const double turn = has_queues_ ? std::max(0.0, issue_[scheduler] - now) : 0;
    double done =
        std::max(now + step.stall + turn * fitted::share_of_turn, queue(issue_[scheduler], now, step.issue));
    for (std::size_t pipe = 1; pipe < step.pipes.size(); ++pipe) {
      const double free_at = queue(pipes_[scheduler][pipe], now, step.pipes[pipe]);
      if (instruction.role == Role::product && pipe == static_cast<std::size_t>(Pipe::tensor)) {
        warp.products = free_at;
      } else {
        done = std::max(done, free_at);
      }
    }
    if (instruction.role == Role::commit_copies) {
      warp.copies.push_back(0);
    } else if (instruction.role == Role::await_copies) {
      for (; std::ssize(warp.copies) > instruction.groups + 1; warp.copies.erase(warp.copies.begin()))
        done = std::max(done, warp.copies.front());
    } else if (instruction.role == Role::await_products) {
      if (instruction.groups == 0) done = std::max(done, warp.products);
    } else if (instruction.role != Role::barrier) {
      done = std::max(done, send(warp, step.first, turn));
    }
    spend(warp, done, step.first);
  }

  /// Sends an instruction on its way, and returns when the queues have room for the warp's next.
  double send(RunningWarp& warp, int at, double turn) {
    using Role = MachineInstruction::Role;
    const WorkInstruction& instruction = workload_.instructions[at];
    const Demand& demand = demands_[at];
    const StationCycles& cycles = demand.stations;
    const double now = warp.now;
    // The L1 and shared memory are one array.
    const double within = cycles(Station::l1) + cycles(Station::banks) + cycles(Station::shared_atomics);
    const double served =
        std::max({now + within + cycles(Station::constant), queue(stations_(Station::l1), now, within),
                  queue(stations_(Station::constant), now, cycles(Station::constant))});
    double result = std::max(served, now + turn) + demand.latency;
    double accepted = served;
    if (demand.past_l1 > 0 || cycles(Station::to_l2) > 0 || cycles(Station::atomics) > 0) {
      const auto [backlog, latency] = go_beyond(demand, now);
      accepted = std::max(served, backlog - fitted::store_backlog);
      if (latency > 0) result = std::max(result, backlog + demand.latency) + latency;
    }
    if (warp.lot >= instruction.exposed) result = accepted;
    if (warp.lot >= instruction.share) result = accepted = now;
    if (instruction.role == Role::copy) warp.copies.back() = std::max(warp.copies.back(), result);
    if (instruction.role == Role::fence) return result;
    const auto occupy = [&](int number, double until) {
      if (until > warp.scoreboards[number].idle_at) warp.scoreboards[number] = {until, at};
    };
    occupy(instruction.control.result, result);
    occupy(instruction.control.operands, accepted + fitted::operands);
    return accepted - fitted::l1_backlog;
  }

  /// Returns when the stations beyond the L1 will have served a request, and what their distance adds. That
  /// is 0 if the warp does not wait for it.
  std::pair<double, double> go_beyond(const Demand& demand, double now) {
    const StationCycles& cycles = demand.stations;
    // A load's traffic comes with the executions that miss.
    const bool is_load = cycles(Station::from_l2) > 0 && demand.past_l1 > 0;
    if (is_load && draw() >= demand.past_l1) return {now, 0};
    const double times = is_load ? 1 / demand.past_l1 : 1;
    double served = now;
    for (const Station station : {Station::from_l2, Station::to_l2, Station::atomics})
      served = std::max(served, queue(stations_(station), now, cycles(station) * times));
    double latency = l2_latency_ * (fitted::l2_nearest + fitted::l2_spread * draw() +
                                    fitted::l2_by_lines * std::log(demand.lines));
    const bool misses = draw() < demand.past_l2;
    if (!misses && demand.past_l2 > 0) return {served, latency};
    const double weight = misses ? times / demand.past_l2 : times;
    served = std::max(served, queue(stations_(Station::memory), now, cycles(Station::memory) * weight));
    const double load = has_queues_ ? memory_load_.add(now, cycles(Station::memory) * weight) : 0;
    const double writes = has_queues_ ? write_load_.add(now, demand.memory_writes * weight) : 0;
    if (misses) {
      const double crowding = fitted::memory_by_load * load * load + fitted::memory_by_writes * writes;
      latency += memory_latency_ * (fitted::memory_nearest + crowding +
                                    fitted::memory_by_lines * std::log(demand.lines * demand.past_l2 + 1) -
                                    fitted::memory_tail * std::log(1 - draw()));
    }
    return {served, latency};
  }

  const Workload& workload_;
  const std::vector<Demand>& demands_;
  const Steps& steps_;
  const std::vector<ThinRoutes>& routes_;
  bool has_queues_;
  double l2_latency_;      ///< beyond the L1's
  double memory_latency_;  ///< beyond the L2's
  double cycles_to_start_;

  std::vector<RunningWarp> warps_;
  std::vector<RunningBlock> blocks_;
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>> ready_;
  // When each is free again.
  std::array<double, schedulers> issue_ = {};
  std::array<PipeCycles, schedulers> pipes_ = {};
  StationCycles stations_ = {};
  double dispatcher_ = 0;

  RecentLoad memory_load_;
  RecentLoad write_load_;
  int blocks_left_ = 0;
  Bits draws_ = 0;
  double end_ = 0;
  double all_cycles_ = 0;
  double weighted_cycles_ = 0;
};

/// The mean of `size_of(machine block)` over all that one of these blocks runs.
template <class Size>
double mean_over(const std::vector<BlockRoutes>& blocks, const Size& size_of) {
  double all = 0;
  for (const BlockRoutes& block : blocks) {
    for (const Route& route : block) {
      for (const int at : route) all += size_of(at);
    }
  }
  return std::max(1.0, all / static_cast<double>(std::max<std::size_t>(1, blocks.size())));
}

/// Times a launch as one or two kinds of block.
class LaunchSchedule {
 public:
  LaunchSchedule(const Workload& workload, const std::vector<Demand>& demands, const DeviceProfile& device,
                 bool has_queues)
      : workload_(workload),
        demands_(demands),
        device_(device),
        has_queues_(has_queues),
        steps_(steps_of(workload, demands)),
        time_{0, std::vector<double>(demands.size())} {}

  ScheduledTime time() && {
    const RecordedRoutes& routes = *workload_.routes;
    double mean = 0;
    for (const WorkInstruction& instruction : workload_.instructions)
      mean += instruction.executions / workload_.blocks;
    // Advice may have made all blocks longer or shorter.
    const double scale = mean / std::max(1.0, routes.mean_instructions);
    const double usual = scale * instructions_in(routes.usual);
    const double largest = scale * instructions_in(routes.largest);
    if (largest <= mean) {
      const double own = std::ceil(workload_.blocks / device_.multiprocessors);
      // The largest block takes its time wherever it runs.
      const double in_a_row = has_queues_ ? own : std::ceil(own / workload_.resident);
      time_.cycles = cycles_of(routes.usual.empty() ? routes.largest : routes.usual, workload_.blocks, mean) *
                     std::max(1.0, workload_.largest_block / in_a_row);
    } else {
      // There are as many large blocks as make up the mean, and they run beside the others.
      const double large = std::clamp(workload_.blocks * (mean - usual) / std::max(1.0, largest - usual), 1.0,
                                      workload_.blocks);
      time_.cycles = std::hypot(cycles_of(routes.usual, workload_.blocks - large, std::min(usual, mean)),
                                cycles_of(routes.largest, large, largest));
    }
    return std::move(time_);
  }

 private:
  double instructions_in(const std::vector<BlockRoutes>& blocks) const {
    return mean_over(blocks, [&](int at) { return workload_.machine_blocks[at].size(); });
  }

  /// For so many blocks like the recorded ones, but of this many instructions each.
  double cycles_of(const std::vector<BlockRoutes>& recorded, double all_blocks, double instructions) {
    // These take about 10 ms.
    constexpr double most_steps = 200'000;
    if (recorded.empty() || all_blocks <= 0) return 0;
    const double each_block =
        mean_over(recorded,
                  [&](int at) { return steps_.first_of_block[at + 1] - steps_.first_of_block[at]; }) *
        workload_.warps / static_cast<double>(recorded[0].size());
    const double own = std::ceil(all_blocks / device_.multiprocessors);
    const double resident = workload_.resident;
    // Whole waves are left out, so that the last is as full as the launch's.
    const double waves = std::clamp(std::floor(most_steps / 4 / each_block / resident), 3.0, 32.0);
    const double left_out = std::max(0.0, std::floor(own / resident) - waves) * resident;
    const auto blocks = static_cast<int>(left_out > 0 ? waves * resident + std::fmod(own, resident) : own);

    std::vector<ThinRoutes> routes(std::min<std::size_t>(recorded.size(), blocks));
    for (std::size_t at = 0; at < routes.size(); ++at) {
      for (const Route& route : recorded[at])
        routes[at].push_back(
            thinned(route, most_steps / each_block / blocks, workload_.machine_blocks, workload_.loops));
    }
    Schedule schedule(workload_, demands_, steps_, routes, device_, has_queues_);
    double cycles = schedule.run(blocks);
    if (left_out > 0) {
      // The first wave finds the queues empty.
      const auto steady = static_cast<int>(std::floor((waves - 1) * 0.75) * resident);
      const int last = static_cast<int>(waves * resident) - 1;
      cycles += left_out * (schedule.starts[last] - schedule.starts[last - steady]) / steady;
    }
    for (std::size_t at = 0; at < time_.waits.size(); ++at)
      time_.waits[at] += schedule.waits[at] * own / blocks;
    return cycles * schedule.mean_weight() * instructions / std::max(1.0, schedule.instructions / blocks);
  }

  const Workload& workload_;
  const std::vector<Demand>& demands_;
  const DeviceProfile& device_;
  bool has_queues_;
  Steps steps_;
  ScheduledTime time_;
};

}  // namespace

ScheduledTime simulate_schedule(const Workload& workload, const std::vector<Demand>& demands,
                                const DeviceProfile& device, bool has_queues) {
  return LaunchSchedule(workload, demands, device, has_queues).time();
}

}  // namespace kapbench::explain
