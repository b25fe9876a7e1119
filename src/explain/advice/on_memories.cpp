// Advice on local and constant memory, and on atomics.

#include <fmt/format.h>

#include "core/text.hpp"
#include "explain/advice/adviser.hpp"

namespace kapbench::explain {
namespace {

void offer_leaving_local_memory(Adviser& adviser) {
  // More would take too many registers.
  constexpr Index most_in_registers = 128;
  const Adviser::Instructions local = adviser.instructions_where(
      [](const WorkInstruction& each) { return each.moves.local_sectors > 0 && !each.is_spill; });
  if (local.empty()) return;
  const auto bytes = static_cast<Index>(adviser.workload.stack_bytes);
  Workload changed = adviser.workload;
  for (const int at : local)
    changed.instructions[at].moves = {.wavefronts = changed.instructions[at].bytes / 4.0};
  // Priced in shared memory, which takes any index, in blocks that are small enough for that.
  BlockNeeds needs = adviser.needs;
  const auto with_arrays = [&](Index warps) {
    return BlockNeeds{warps, needs.registers, needs.shared_bytes + bytes * warps * warp_size};
  };
  Index warps = needs.warps;
  while (warps > 1 && occupancy_of(1, with_arrays(warps), adviser.device).blocks == 0) warps /= 2;
  needs = with_arrays(warps);
  const bool fits = occupancy_of(1, needs, adviser.device).blocks > 0;
  const std::string remedy =
      bytes <= most_in_registers
          ? "Unroll the loops that index it, so that it stays in registers, or keep it in "
            "shared memory with the thread as its last index."
      : fits ? fmt::format(
                   "Keep it in shared memory with the thread as its last index{}, or make it smaller.",
                   warps < adviser.needs.warps ? fmt::format(", in blocks of {} threads", warps * warp_size)
                                               : "")
             : "Make it smaller, or let a warp share one.";
  adviser.offer(
      {AdviceKind::local_memory, adviser.place_of(local),
       fmt::format("Each thread keeps {} in local memory, as it does an array with a variable index. That is "
                   "as slow as global memory. {}",
                   format_bytes(bytes), remedy)},
      fits ? adviser.relaunched(changed, changed.blocks * changed.warps / static_cast<double>(warps), needs)
           : changed);
}

void offer_more_registers(Adviser& adviser) {
  constexpr Index most_registers = 255;
  const Adviser::Instructions spills =
      adviser.instructions_where([](const WorkInstruction& each) { return each.is_spill; });
  if (spills.empty()) return;
  Workload changed = adviser.workload;
  for (const int at : spills) changed.instructions[at].share = 0;
  BlockNeeds needs = adviser.needs;
  needs.registers = std::min(most_registers, needs.registers + static_cast<Index>(changed.stack_bytes) / 4);
  const bool is_in_callee = std::ranges::all_of(spills, [&](int at) {
    const int op = adviser.workload.instructions[at].op;
    return op == no_index || adviser.program.origins[adviser.program.ops[op].origin].caller != no_index;
  });
  const double each_thread = adviser.executions_of(spills) / changed.blocks / changed.warps;
  const std::string message =
      is_in_callee
          ? fmt::format(
                "A function that is not inlined stores and reloads registers {:.0f} times for each thread. "
                "Let it be inlined, and make a loop of any recursion.",
                each_thread)
          : fmt::format(
                "A thread's values do not fit its {} registers, so it stores and reloads some {:.0f} times. "
                "{}",
                adviser.needs.registers, each_thread,
                adviser.needs.registers < most_registers
                    ? "Allow it more, by __launch_bounds__ with fewer blocks or a higher -maxrregcount, or "
                      "keep fewer values at once."
                    : "Keep fewer values at once, with smaller tiles or less unrolling.");
  adviser.offer({AdviceKind::spills, adviser.place_of(spills), message},
                adviser.relaunched(changed, changed.blocks, needs));
}

void offer_leaving_constant_memory(Adviser& adviser) {
  // The wavefronts of 32 random words.
  constexpr double most_wavefronts = 3.5;
  const auto is_slow = [](const WorkInstruction& each) {
    return each.moves.constant_passes > 1.2 || each.moves.constant_misses > 0.1;
  };
  const Adviser::Accesses slow = adviser.accesses_where([&](const KernelAccess& access) {
    return access.memory() == AccessSite::constant &&
           std::ranges::any_of(adviser.instructions_of({&access}),
                               [&](int at) { return is_slow(adviser.workload.instructions[at]); });
  });
  const Adviser::Instructions loads = adviser.instructions_of(slow);
  if (loads.empty()) return;
  Workload changed = adviser.workload;
  double most = 1;
  for (const int at : loads) {
    Movement& moves = changed.instructions[at].moves;
    most = std::max(most, moves.constant_passes);
    moves = {.wavefronts = std::min(moves.constant_passes, most_wavefronts)};
  }
  const std::string arrays = Adviser::arrays_of(slow);
  adviser.offer(
      {AdviceKind::constant_memory,
       adviser.place_of(loads),
       (most > 1.2 ? fmt::format("A warp reads {:.0f} different addresses of {} at once, and constant memory "
                                 "serves one at a time.",
                                 most, arrays)
                   : fmt::format("The warps read more of {} than the constant cache's 2 KiB hold.", arrays)) +
           " Keep it in shared memory, or in global memory behind a const __restrict__ pointer.",
       {},
       slow[0]->report.array},
      changed);
}

void offer_hardware_atomics(Adviser& adviser) {
  const SwapContention::Swaps& swaps = adviser.workload.swaps;
  if (swaps.on_one_word <= 1) return;
  Workload changed = adviser.workload;
  changed.hottest_atomics.on_one_real += swaps.on_one_word;
  changed.swaps = {};
  // The tries that the interpreter has counted go too.
  const Adviser::Instructions tries = adviser.instructions_where([&](const WorkInstruction& each) {
    return each.role == MachineInstruction::Role::atomic && each.op != no_index &&
           adviser.program.ops[each.op].action == Op::Action::compare_exchange;
  });
  const double needed =
      std::min(1.0, changed.blocks * changed.warps / std::max(1.0, adviser.executions_of(tries)));
  for (int at = 0; at < std::ssize(changed.instructions) && !tries.empty(); ++at) {
    if (adviser.loop_of(at) != no_index && adviser.loop_of(at) == adviser.loop_of(tries[0]))
      changed.instructions[at].share = needed;
  }
  adviser.offer(
      {AdviceKind::atomics, adviser.place_of(tries),
       fmt::format("{:.0f} compare-and-swaps change one word. They succeed one at a time, and all that wait "
                   "try again. Use an atomic that the hardware has, such as atomicAdd or atomicMax, or "
                   "combine a block's values first.",
                   swaps.on_one_word)},
      changed);
}

void offer_fewer_atomics(Adviser& adviser) {
  const Adviser::Instructions atomics = adviser.instructions_where([&](const WorkInstruction& each) {
    return each.role == MachineInstruction::Role::atomic && each.op != no_index &&
           adviser.program.ops[each.op].action < Op::Action::exchange;
  });
  if (atomics.empty()) return;
  Workload changed = adviser.workload;
  // Each block adds once to what it now adds to many times.
  const double left = std::min(1.0, changed.blocks / std::max({1.0, changed.hottest_atomics.all,
                                                               changed.hottest_atomics.on_one_real}));
  changed.hottest_atomics = {changed.hottest_atomics.all * left, changed.hottest_atomics.on_one_real * left};
  for (const int at : atomics) {
    Movement& moves = changed.instructions[at].moves;
    const double requests = moves.l2.requests;
    moves.turns = left < 1 ? moves.turns * left : std::min(moves.turns, moves.l2.written_sectors);
    moves.shared_requests += left < 1 ? requests : 0;
    moves.shared_collisions = 0;
  }
  adviser.offer(
      {AdviceKind::atomics, adviser.place_of(atomics),
       "Many threads update the same words, and take turns. Combine their values first, by shuffles within "
       "a warp or in a copy in shared memory for each warp or block, and update once."},
      changed);
}

}  // namespace

void advise_on_memories(Adviser& adviser) {
  offer_leaving_local_memory(adviser);
  offer_more_registers(adviser);
  offer_leaving_constant_memory(adviser);
  offer_hardware_atomics(adviser);
  offer_fewer_atomics(adviser);
}

}  // namespace kapbench::explain
