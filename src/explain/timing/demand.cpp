#include "explain/timing/demand.hpp"

#include <algorithm>
#include <cmath>

#include "explain/timing/fitted.hpp"
#include "explain/timing/line_cache.hpp"

namespace kapbench::explain {
namespace {

constexpr double bytes_a_sector = LineCache::sector_bytes;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// The cycles for which an instruction of each pipe keeps its scheduler's part of that busy.
PipeCycles pipe_cycles_of(const std::string& architecture) {
  const auto is = [&](std::initializer_list<const char*> names) {
    return std::ranges::count(names, architecture) > 0;
  };
  PipeCycles cycles{};
  cycles(Pipe::fp32) = is({"sm70", "sm72", "sm75", "sm80"}) ? 2 : 1;
  cycles(Pipe::multiply) = cycles(Pipe::integer) = 2;
  // Only the chips for data centres are quick.
  cycles(Pipe::fp64) = is({"sm90", "sm100"}) || !architecture.starts_with("sm") ? 2
                       : is({"sm70", "sm80"})                                   ? 4
                                                                                : 64;
  cycles(Pipe::special) = 8;
  return cycles;
}

class DemandModel {
 public:
  DemandModel(const Workload& workload, const DeviceProfile& device)
      : device_(device), warps_(workload.warps) {
    const double busy = workload.blocks / busiest_blocks(workload, device);
    cycles_a_second_ = device.clock_rate() * busy;
    link_cycles_a_second_ =
        device.clock_rate() * std::max(busy, device.multiprocessors * fitted::busy_to_fill_l2);

    double read = 0;
    double written = 0;
    for (const WorkInstruction& instruction : workload.instructions) {
      const MissTraffic& memory = moves_.emplace_back(with_stacks(instruction, workload, device)).memory;
      read += instruction.executions * instruction.share * memory.read_sectors;
      written += instruction.executions * instruction.share * memory.written_sectors;
    }
    // Reads and writes that alternate cost what a copy does.
    const double both = std::min(read, written);
    mixed_ = ratio(2 * both, read + written);
    seconds_a_byte_ = ratio(2 * both / device.memory_copy_rate + (read - both) / device.memory_read_rate +
                                (written - both) / device.memory_write_rate,
                            read + written);
  }

  Demand demand_of(const WorkInstruction& instruction, std::size_t at) const {
    const Movement& moves = moves_[at];
    Demand demand{1 + fitted::register_conflict * std::max(0, instruction.bank_reads - 1)};
    const double words = instruction.bytes / 4.0;
    if (instruction.role == Role::load) demand.issue += fitted::write_back * words;
    demand.pipes(instruction.pipe) =
        instruction.pipe == Pipe::tensor
            ? moves.tensor_cycles
            : pipe_cycles_(instruction.pipe) * (instruction.pipe == Pipe::multiply ? words : 1);
    add_multiprocessor(demand.stations, instruction.role, moves);
    add_l2(demand.stations, instruction.role, moves);
    demand.stations(Station::memory) = memory_cycles(moves);
    demand.memory_writes =
        demand.stations(Station::memory) *
        ratio(moves.memory.written_sectors, moves.memory.read_sectors + moves.memory.written_sectors);
    demand.latency = latency_of(instruction);
    demand.lines = std::max(1.0, ratio(moves.l2.lines, moves.l2.missing_requests));
    demand.past_l1 = std::min(1.0, moves.l2.missing_requests);
    // A warp that finds its line on the way waits as long as the one that asked for it.
    demand.past_l2 = std::min(
        1.0, ratio(moves.memory.missing_requests, std::min(moves.l2.missing_requests, moves.l2.lines)));
    demand.issue *= instruction.share;
    demand.memory_writes *= instruction.share;
    for (double& cycles : demand.pipes) cycles *= instruction.share;
    for (double& cycles : demand.stations) cycles *= instruction.share;
    return demand;
  }

 private:
  using Role = MachineInstruction::Role;

  /// One multiprocessor's cycles for each thing that all together do at this rate.
  double cycles_at(double rate) const { return device_.multiprocessors * device_.clock_rate() / rate; }

  void add_multiprocessor(StationCycles& cycles, Role role, const Movement& moves) const {
    cycles(Station::l1) = std::max(moves.passes, moves.lines * cycles_at(device_.l1_gather_rate)) +
                          std::min(1.0, moves.passes) * fitted::l1_a_request;
    if (role != Role::bulk_copy && role != Role::atomic) {
      cycles(Station::l1) +=
          moves.l2.read_sectors / 4 +
          moves.l2.lines * (role == Role::store ? fitted::l1_a_stored_line : fitted::l1_a_missing_line);
    }
    cycles(Station::banks) = role == Role::shuffle ? 1
                             : role == Role::barrier
                                 ? fitted::barrier_a_warp + fitted::barrier_a_block / warps_
                                 : moves.wavefronts;
    cycles(Station::constant) =
        fitted::constant_pass * moves.constant_passes + fitted::constant_miss * moves.constant_misses;
    const bool loops = moves.loops_in_shared;
    cycles(Station::shared_atomics) =
        moves.shared_requests * warp_size *
            cycles_at(loops ? device_.spread_shared_real_atomic_rate : device_.spread_shared_atomic_rate) +
        moves.shared_conflicts * (loops ? 3 : 1) +
        moves.shared_collisions *
            cycles_at(loops ? device_.hot_shared_real_atomic_rate : device_.hot_shared_atomic_rate);
  }

  void add_l2(StationCycles& cycles, Role role, const Movement& moves) const {
    const MissTraffic& l2 = moves.l2;
    const double link = link_cycles_a_second_;
    if (role == Role::atomic) {
      cycles(Station::atomics) = link * moves.turns / device_.spread_atomic_rate;
    } else if (l2.written_sectors > 0) {
      cycles(Station::to_l2) = std::max(link * l2.written_sectors * bytes_a_sector / device_.l2_write_rate,
                                        l2.lines * cycles_at(device_.l2_scatter_rate));
    } else {
      cycles(Station::from_l2) = link * l2.read_sectors * bytes_a_sector / device_.l2_read_rate;
      cycles(Station::to_l2) =
          l2.lines * cycles_at(device_.l2_gather_rate) *
          std::lerp(1.0, fitted::whole_line_request, (ratio(l2.read_sectors, l2.lines) - 1) / 3);
    }
  }

  double memory_cycles(const Movement& moves) const {
    const double requests_a_line =
        std::min(2.0, ratio(4 * moves.l2.requests, moves.l2.read_sectors + moves.l2.written_sectors));
    const double bytes = (moves.memory.read_sectors + moves.memory.written_sectors) * bytes_a_sector;
    return cycles_a_second_ *
           std::max(bytes * seconds_a_byte_ * (1 + fitted::narrow_copy * mixed_ * requests_a_line),
                    moves.memory.lines / device_.memory_gather_rate);
  }

  double latency_of(const WorkInstruction& instruction) const {
    const Movement& moves = instruction.moves;
    if (instruction.role == Role::fence) return 2 * device_.l2_latency * device_.clock_rate();
    if (moves.loops_in_shared)
      return fitted::shared_swap_latency +
             fitted::shared_swap_retry * (moves.shared_conflicts + moves.shared_collisions);
    if (instruction.accesses_memory() || instruction.role == Role::shuffle) {
      return (moves.passes > 0 ? fitted::l1_latency : fitted::shared_latency) +
             fitted::latency_a_pass * std::max(0.0, moves.passes + moves.wavefronts - 1);
    }
    return instruction.role == Role::constant  ? fitted::constant_latency
           : instruction.pipe == Pipe::special ? fitted::special_latency
           : instruction.pipe == Pipe::fp64    ? fitted::slow_double_latency
                                               : fitted::other_latency;
  }

  const DeviceProfile& device_;
  int warps_;
  PipeCycles pipe_cycles_ = pipe_cycles_of(device_.architecture);
  std::vector<Movement> moves_;
  double cycles_a_second_;
  double link_cycles_a_second_;
  double seconds_a_byte_;
  double mixed_;  ///< the share of the memory's traffic in which reads and writes alternate
};

}  // namespace

double busiest_blocks(const Workload& workload, const DeviceProfile& device) {
  return std::max(std::ceil(workload.blocks / device.multiprocessors), workload.largest_block);
}

Movement with_stacks(const WorkInstruction& instruction, const Workload& workload,
                     const DeviceProfile& device) {
  Movement moves = instruction.moves;
  if (moves.local_sectors == 0) return moves;
  const double stacks = workload.stack_bytes * warp_size * workload.warps * workload.resident;
  const double all_stacks = stacks * std::min(device.multiprocessors, workload.blocks);
  const double past_l1 =
      1 - std::sqrt(std::min(
              1.0, ratio((instruction.is_spill ? fitted::l1_for_spills : 1) * workload.l1_bytes, stacks)));
  const double past_l2 = 1 - std::min(1.0, ratio(fitted::l2_for_stacks * device.l2_bytes, all_stacks));
  // The lines of a request, unless it fills them.
  const double scattered = std::min(1.0, 2 * ratio(moves.lines, moves.local_sectors) - 0.5) * moves.lines;
  if (instruction.role == MachineInstruction::Role::load) {
    moves.l2.add({1, 1, moves.local_sectors, 0, moves.lines}, past_l1);
    moves.memory.add({1, 1, moves.local_sectors, 0, scattered * fitted::rows_a_stack_read},
                     past_l1 * past_l2);
  } else {
    // The L1 writes through, and a sector that is only partly written has to be read first.
    moves.l2.add({1, 0, 0, moves.local_sectors, moves.lines + scattered * fitted::partial_line_store});
    moves.memory.add({1, 0, 2 * scattered, moves.local_sectors, fitted::rows_a_stack_write * scattered},
                     past_l2);
  }
  return moves;
}

std::vector<Demand> demands_of(const Workload& workload, const DeviceProfile& device) {
  const DemandModel model(workload, device);
  std::vector<Demand> demands;
  demands.reserve(workload.instructions.size());
  for (const WorkInstruction& instruction : workload.instructions)
    demands.push_back(model.demand_of(instruction, demands.size()));
  return demands;
}

}  // namespace kapbench::explain
