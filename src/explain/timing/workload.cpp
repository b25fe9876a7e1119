#include "explain/timing/workload.hpp"

#include <algorithm>
#include <numeric>

namespace kapbench::explain {
namespace {

/// Adds all that an op moves in the launch.
void add_movement(Movement& sum, const Program& program, int at, const LaunchCounts& launch,
                  const CacheSimulation& simulation, const LaunchTraffic& traffic) {
  const Op& op = program.ops[at];
  const AccessCount global = launch.counts.of(at);
  const AccessCount shared = launch.counts.of(at, AccessSite::shared);
  const AccessCount local = launch.counts.of(at, AccessSite::local);
  const AccessCount constant = launch.counts.of(at, AccessSite::constant);
  // The tensor memory accelerator goes past the L1.
  if (!op.is_bulk) {
    sum.passes += global.passes + local.passes;
    sum.lines += global.lines + local.lines;
  }
  sum.tensor_cycles += launch.counts.basic_blocks[program.basic_block_of(at)] * op.tensor_cycles;
  sum.local_sectors += local.transactions;
  sum.constant_passes += constant.transactions;
  if (const MissTraffic& misses = simulation.constant_misses[at]; misses.requests > 0)
    sum.constant_misses += misses.lines / misses.requests * constant.requests;
  if (op.kind == Op::Kind::atomic) {
    sum.turns += global.transactions + global.collisions;
    sum.shared_requests += shared.requests;
    sum.shared_conflicts += shared.passes - shared.requests;
    sum.shared_collisions += shared.transactions - shared.passes;
    sum.loops_in_shared = op.loops_in_shared();
  } else {
    sum.wavefronts += shared.transactions;
  }
  MissTraffic memory = traffic.memory[at];
  // Only requests that are scattered themselves open a row of the memory for each line.
  const double trips = memory.read_sectors > 0 && memory.written_sectors > 0 ? 2 : 1;
  memory.lines *= global.requests > 0 ? trips * global.lines / global.transactions : 0;
  sum.l2.add(traffic.l2[at]);
  sum.memory.add(memory);
}

/// What the ops of a PTX line move is shared among the machine instructions that were made from it. So the
/// totals hold, however many there are and whichever of them a guard skips.
void share_out_movements(Workload& workload, const Program& program, const MachineCode& code,
                         const LaunchCounts& launch, const CacheSimulation& simulation,
                         const LaunchTraffic& traffic) {
  std::map<int, std::vector<WorkInstruction*>> by_line;
  for (std::size_t at = 0; at < code.listed.size(); ++at) {
    WorkInstruction& instruction = workload.instructions[at];
    if (instruction.is_spill) {
      instruction.moves.passes = instruction.moves.lines = instruction.bytes / 4.0;
      instruction.moves.local_sectors = instruction.bytes;
    } else if (instruction.moves_data() && instruction.executions > 0) {
      by_line[code.listed[at].ptx_line].push_back(&instruction);
    }
  }
  std::vector<WorkInstruction*>* last = nullptr;
  for (auto entry = code.ops_by_line.begin(); entry != code.ops_by_line.end();) {
    const int line = entry->first;
    Movement sum;
    bool is_global = false;
    for (; entry != code.ops_by_line.end() && entry->first == line; ++entry) {
      add_movement(sum, program, entry->second, launch, simulation, traffic);
      is_global |= sum.l2.requests > 0;
    }
    // The assembler may have merged an access with the same one of another branch.
    std::vector<WorkInstruction*>* const own = by_line.contains(line) ? &by_line[line]
                                               : is_global            ? last
                                                                      : nullptr;
    if (own == nullptr) continue;
    if (is_global) last = own;
    double executions = 0;
    for (const WorkInstruction* instruction : *own) executions += instruction->executions;
    for (WorkInstruction* instruction : *own) instruction->moves.add(sum, 1 / executions);
  }
}

}  // namespace

void Movement::add(const Movement& other, double times) {
  for (double Movement::*part :
       {&Movement::passes, &Movement::lines, &Movement::wavefronts, &Movement::constant_passes,
        &Movement::constant_misses, &Movement::tensor_cycles, &Movement::local_sectors, &Movement::turns,
        &Movement::shared_requests, &Movement::shared_conflicts, &Movement::shared_collisions})
    this->*part += other.*part * times;
  l2.add(other.l2, times);
  memory.add(other.memory, times);
  loops_in_shared |= other.loops_in_shared;
}

Movement Movement::operator*(double times) const {
  Movement product;
  product.add(*this, times);
  return product;
}

Workload workload_of(const Program& program, const Machine& machine, const LaunchCounts& launch,
                     const CacheSimulation& simulation, const LaunchTraffic& traffic,
                     const DeviceProfile& device, const Occupancy& occupancy, double stack_bytes) {
  const MachineCode& code = machine.code;
  Router router(program, machine.copies);
  const auto routes = std::make_shared<RecordedRoutes>();
  const auto add_routes = [&](const WarpPaths& block, std::vector<BlockRoutes>& to) {
    BlockRoutes own;
    for (const std::vector<int>& path : block) own.push_back(router.route_of(path));
    if (!own.empty() && !own[0].empty()) to.push_back(std::move(own));
  };
  const auto length_of = [](const WarpPaths& block) {
    return std::transform_reduce(block.begin(), block.end(), std::size_t{0}, std::plus(),
                                 [](const auto& path) { return path.size(); });
  };
  const std::size_t longest = length_of(simulation.largest_paths);
  for (const WarpPaths& block : simulation.paths) {
    if (longest == 0 || 2 * length_of(block) < longest) add_routes(block, routes->usual);
  }
  add_routes(simulation.largest_paths, routes->largest);
  Workload workload{{},
                    code.blocks,
                    code.loops,
                    routes,
                    static_cast<double>(program.grid.count()),
                    program.warps(),
                    static_cast<int>(occupancy.blocks),
                    launch.largest_block,
                    l1_bytes_left(device, occupancy),
                    stack_bytes,
                    launch.hottest_atomics,
                    launch.swaps,
                    launch.hottest_stores};
  const std::vector<double> executions = router.executions(launch.counts.basic_blocks, code.blocks.size());
  for (std::size_t block = 0; block < code.blocks.size(); ++block) {
    routes->mean_instructions += executions[block] * code.blocks[block].size() / workload.blocks;
    for (int at = code.blocks[block].first; at < code.blocks[block].end; ++at)
      workload.instructions.push_back({code.instructions[at], {}, executions[block]});
  }
  share_out_movements(workload, program, code, launch, simulation, traffic);
  return workload;
}

}  // namespace kapbench::explain
