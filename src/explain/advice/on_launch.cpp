// Advice on threads that the GPU has room for, and that the launch leaves idle.

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "explain/advice/adviser.hpp"

namespace kapbench::explain {
namespace {

constexpr Index usual_warps = 8;

/// The blocks that a multiprocessor would hold of a grid without end.
Occupancy room_for(const Adviser& adviser, const BlockNeeds& needs) {
  return occupancy_of(Index{1} << 40, needs, adviser.device);
}

BlockNeeds with_warps(BlockNeeds needs, Index warps) {
  needs.shared_bytes = needs.shared_bytes * warps / needs.warps;
  needs.warps = warps;
  return needs;
}

/// How often a warp runs the busiest instruction.
double most_iterations(const Workload& workload) {
  return std::ranges::max(workload.instructions, {}, &WorkInstruction::executions).executions /
         workload.blocks / workload.warps;
}

/// Beyond a quarter of the multiprocessors, more only move the queue of such stores to the L2, which the
/// model does not show.
bool scatters_stores(const Adviser& adviser) {
  return std::ranges::any_of(adviser.accesses, [](const KernelAccess& access) {
    return access.memory() == AccessSite::global && access.report.operation == Operation::write &&
           access.report.totals.waste() >= 4;
  });
}

void offer_larger_grid(Adviser& adviser) {
  const Workload& workload = adviser.workload;
  const double full =
      adviser.device.multiprocessors * static_cast<double>(room_for(adviser, adviser.needs).blocks);
  if (workload.blocks >= full) return;
  const std::string symptom =
      fmt::format("The grid has {}, and the GPU's {:.0f} multiprocessors hold {:.0f} at once.",
                  counted(adviser.program.grid.count(), "block"), adviser.device.multiprocessors, full);
  // Some iterations are left to each thread, or its setup would outweigh them.
  const double blocks = std::min(full, workload.blocks * std::floor(most_iterations(workload) / 4));
  if (scatters_stores(adviser) && 4 * workload.blocks > adviser.device.multiprocessors) return;
  if (blocks >= 1.5 * workload.blocks) {
    adviser.offer({AdviceKind::small_grid, adviser.busiest_line(),
                   fmt::format("{} Share the loop's work among {:.0f} blocks or more.", symptom, blocks)},
                  adviser.relaunched(workload, blocks, adviser.needs));
  } else if (workload.blocks < adviser.device.multiprocessors && workload.warps % 4 == 0) {
    adviser.offer(
        {AdviceKind::small_grid, adviser.busiest_line(),
         fmt::format("{} Launch four times as many, of {} threads.", symptom,
                     workload.warps / 4 * warp_size)},
        adviser.relaunched(workload, 4 * workload.blocks, with_warps(adviser.needs, workload.warps / 4)));
  }
}

/// The instruction's work is done by fewer warps, each of which has all its threads.
void fill_lanes(WorkInstruction& instruction, double filled) {
  const double missing = instruction.moves.l2.missing_requests;
  instruction.moves = instruction.moves * (1 / filled);
  instruction.moves.l2.missing_requests = missing;
}

/// Returns whether the block has such a warp.
bool offer_whole_warps(Adviser& adviser) {
  const Index threads = adviser.program.block.count();
  const double filled = static_cast<double>(threads) / (adviser.workload.warps * warp_size);
  if (filled > 0.9) return false;
  Workload changed = adviser.workload;
  for (WorkInstruction& instruction : changed.instructions) {
    instruction.executions *= filled;
    fill_lanes(instruction, filled);
  }
  const Index warps = adviser.has_barriers() ? changed.warps : std::max<Index>(changed.warps, usual_warps);
  adviser.offer(
      {AdviceKind::partial_warps, adviser.busiest_line(),
       fmt::format(
           "A block has {}, so {:.0f}% of its warps' lanes are idle. Give it a multiple of 32, such as {}.",
           counted(threads, "thread"), 100 * (1 - filled), warps * warp_size)},
      adviser.relaunched(changed, changed.blocks * filled * changed.warps / static_cast<double>(warps),
                         with_warps(adviser.needs, warps)));
  return true;
}

void offer_other_blocks(Adviser& adviser) {
  const Workload& workload = adviser.workload;
  // With barriers, the size of a block is part of the algorithm.
  if (adviser.has_barriers() || (workload.warps >= 4 && workload.warps <= 16)) return;
  const double blocks = workload.blocks * workload.warps / usual_warps;
  if (blocks < adviser.device.multiprocessors) return;
  adviser.offer(
      {AdviceKind::occupancy, adviser.busiest_line(),
       fmt::format("Blocks of {} threads {}. Give them {}.", adviser.program.block.count(),
                   workload.warps < 4 ? "are too small, since a multiprocessor holds and starts only so many"
                                      : "leave a multiprocessor part empty until their last warps end",
                   usual_warps * warp_size)},
      adviser.relaunched(workload, blocks, with_warps(adviser.needs, usual_warps)));
}

void offer_smaller_needs(Adviser& adviser) {
  const Occupancy now = occupancy_of(adviser.program.grid.count(), adviser.needs, adviser.device);
  const bool has_too_many_registers = now.bound == Occupancy::Bound::registers;
  if (!has_too_many_registers && now.bound != Occupancy::Bound::shared_memory) return;
  BlockNeeds needs = adviser.needs;
  Index& need = has_too_many_registers ? needs.registers : needs.shared_bytes;
  const Index before = need;
  // Tiles can be halved, but a kernel seldom does with far fewer registers.
  const Index wanted = now.blocks + std::max<Index>(1, has_too_many_registers ? now.blocks / 3 : now.blocks);
  const Index step = has_too_many_registers ? 8 : 256;
  for (need = need / step * step; room_for(adviser, needs).blocks < wanted; need -= step) {
    if ((has_too_many_registers ? 2 : 3) * need < before) return;
  }
  const std::string remedy =
      has_too_many_registers
          ? fmt::format(
                "A thread's {} registers leave room for {} on a multiprocessor, and with {} there would be "
                "{}. "
                "Keep fewer values at once, or try __launch_bounds__({}, {}) and see that it does not spill.",
                before, counted(now.blocks, "block"), need, wanted, adviser.program.block.count(), wanted)
          : fmt::format(
                "A block's {} of shared memory leave room for {} on a multiprocessor, and with {} there "
                "would "
                "be {}. Use smaller tiles, or more threads for each.",
                format_bytes(before), counted(now.blocks, "block"), format_bytes(need), wanted);
  adviser.offer({AdviceKind::occupancy, adviser.busiest_line(), remedy},
                adviser.relaunched(adviser.workload, adviser.workload.blocks, needs));
}

void offer_convergence(Adviser& adviser) {
  const double warps = adviser.workload.blocks * adviser.workload.warps;
  const double lanes = static_cast<double>(adviser.program.block.count()) / adviser.workload.warps;
  Workload changed = adviser.workload;
  Adviser::Instructions diverged;
  double active = 0;
  for (const int at :
       adviser.instructions_where([](const WorkInstruction& each) { return each.op != no_index; })) {
    WorkInstruction& instruction = changed.instructions[at];
    const double filled = adviser.lanes_at(instruction.op) / lanes;
    // What only a few warps do, or only a warp's first thread, could not be packed any closer.
    if (filled > 0.7 || filled * lanes < 1.5 || 2 * adviser.runs_of(instruction.op) < warps) continue;
    instruction.share = filled;
    fill_lanes(instruction, filled);
    active += filled * lanes * instruction.executions;
    diverged.push_back(at);
  }
  if (diverged.empty()) return;
  adviser.offer(
      {AdviceKind::divergence, adviser.place_of(diverged),
       fmt::format(
           "Only {:.0f} of a warp's {:.0f} threads are active here, on average, while the others wait. "
           "Give the threads of a warp the same branch and equally long loops, by sorting or "
           "packing the work.",
           active / adviser.executions_of(diverged), lanes)},
      changed);
}

}  // namespace

void advise_on_launch(Adviser& adviser) {
  offer_larger_grid(adviser);
  if (!offer_whole_warps(adviser)) offer_other_blocks(adviser);
  offer_smaller_needs(adviser);
  offer_convergence(adviser);
}

}  // namespace kapbench::explain
