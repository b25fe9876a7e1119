#include "explain/timing/demand.hpp"

#include <algorithm>
#include <cmath>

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
  cycles(Pipe::fp32) = is({"sm70", "sm72", "sm75", "sm80"}) ? 2 : 1.0;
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
  DemandModel(const Workload& workload, const DeviceProfile& device) : device_(device) {
    const double busy = workload.blocks / busiest_blocks(workload, device);
    cycles_a_second_ = device.clock_rate() * busy;
    // A multiprocessor's own link carries about twice its share of the L2's rate.
    link_cycles_a_second_ = device.clock_rate() * std::max(busy, device.multiprocessors / 2);
    double read = 0;
    double written = 0;
    for (const WorkInstruction& instruction : workload.instructions) {
      const MissTraffic& memory = moves_.emplace_back(with_stacks(instruction, workload, device)).memory;
      read += instruction.executions * instruction.share * memory.read_sectors;
      written += instruction.executions * instruction.share * memory.written_sectors;
    }
    // Reads and writes that alternate cost what a copy does.
    const double both = std::min(read, written);
    seconds_a_byte_ = ratio(2 * both / device.memory_copy_rate + (read - both) / device.memory_read_rate +
                                (written - both) / device.memory_write_rate,
                            read + written);
  }

  Demand demand_of(const WorkInstruction& instruction, std::size_t at) const {
    const Movement& moves = moves_[at];
    Demand demand{1, {}, stations_of(instruction, moves)};
    demand.pipes(instruction.pipe) =
        instruction.pipe == Pipe::tensor ? moves.tensor_cycles * 1.0 : pipe_cycles_(instruction.pipe);
    demand.memory_writes =
        demand.stations(Station::memory) *
        ratio(moves.memory.written_sectors, moves.memory.read_sectors + moves.memory.written_sectors);
    demand.latency = latency_of(instruction, demand);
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
  /// One multiprocessor's cycles for each thing that all together do at this rate.
  double cycles_at(double rate) const { return device_.multiprocessors * device_.clock_rate() / rate; }

  StationCycles stations_of(const WorkInstruction& instruction, const Movement& moves) const {
    using Role = MachineInstruction::Role;
    StationCycles cycles{};
    cycles(Station::l1) = std::max(moves.passes, moves.lines * cycles_at(device_.l1_gather_rate));
    if (instruction.role != Role::bulk_copy) cycles(Station::l1) += moves.l2.read_sectors / 4 * 1.0;
    cycles(Station::banks) = instruction.role == Role::shuffle ? 1 : moves.wavefronts;
    cycles(Station::constant) = 2.1 * moves.constant_passes + 30 * moves.constant_misses;
    const bool loops = moves.loops_in_shared;
    cycles(Station::shared_atomics) =
        moves.shared_requests * warp_size *
            cycles_at(loops ? device_.spread_shared_real_atomic_rate : device_.spread_shared_atomic_rate) +
        moves.shared_conflicts * (loops ? 3 : 1) +
        moves.shared_collisions *
            cycles_at(loops ? device_.hot_shared_real_atomic_rate : device_.hot_shared_atomic_rate);
    const MissTraffic& l2 = moves.l2;
    if (instruction.role == Role::atomic) {
      cycles(Station::atomics) = link_cycles_a_second_ * moves.turns / device_.spread_atomic_rate;
    } else if (l2.written_sectors > 0) {
      cycles(Station::l2_write) =
          link_cycles_a_second_ * std::max(l2.written_sectors * bytes_a_sector / device_.l2_write_rate,
                                           l2.lines / device_.l2_scatter_rate);
    } else {
      cycles(Station::l2_read) =
          link_cycles_a_second_ * std::max(l2.read_sectors * bytes_a_sector / device_.l2_read_rate,
                                           l2.lines / device_.l2_gather_rate);
    }
    const MissTraffic& memory = moves.memory;
    cycles(Station::memory) = cycles_a_second_ * std::max((memory.read_sectors + memory.written_sectors) *
                                                              bytes_a_sector * seconds_a_byte_,
                                                          memory.lines / device_.memory_gather_rate);
    return cycles;
  }

  /// These are as published for NVIDIA's GPUs since Volta.
  double latency_of(const WorkInstruction& instruction, const Demand& demand) const {
    using Role = MachineInstruction::Role;
    if (instruction.role == Role::fence) return 2 * device_.l2_latency * device_.clock_rate();
    // It loads, adds and swaps.
    if (instruction.moves.loops_in_shared) return 30;
    if (demand.stations(Station::l1) > 0) return 33.0;
    if (instruction.accesses_memory() || instruction.role == Role::shuffle) return 23.0;
    if (instruction.role == Role::constant) return 28.0;
    return instruction.pipe == Pipe::special ? 18 : instruction.pipe == Pipe::fp64 ? 48 : 25.0;
  }

  const DeviceProfile& device_;
  PipeCycles pipe_cycles_ = pipe_cycles_of(device_.architecture);
  std::vector<Movement> moves_;
  double cycles_a_second_;
  double link_cycles_a_second_;
  double seconds_a_byte_;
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
  // The schedulers favour a few warps at a time, so the L1 holds more than its size suggests.
  const double past_l1 = 1 - std::sqrt(std::min(1.0, ratio(workload.l1_bytes, stacks)));
  const double past_l2 = 1 - std::min(1.0, ratio(0.8 * device.l2_bytes, all_stacks));
  const double scattered = std::min(1.0, 2 * ratio(moves.lines, moves.local_sectors) - 0.5) * moves.lines;
  if (instruction.role == MachineInstruction::Role::load) {
    moves.l2.add({1, 1, moves.local_sectors, 0, moves.lines}, past_l1);
    moves.memory.add({1, 1, moves.local_sectors, 0, scattered * 0.5}, past_l1 * past_l2);
  } else {
    // The L1 writes through, and a sector that is only partly written has to be read first.
    moves.l2.add({1, 0, 0, moves.local_sectors, moves.lines + scattered * 0.4});
    moves.memory.add({1, 0, 2 * scattered, moves.local_sectors, 3.0 * scattered}, past_l2);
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
