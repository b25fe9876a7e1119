#include "explain/interpreter/warp_runner.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace kapbench::explain {

WarpRunner::WarpRunner(Execution& execution)
    : execution_(execution), collectives_(execution, poison_, [this](const Op& op, int at, LaneMask lanes) {
        perform(op, at, lanes);
      }) {
  const auto& specials = execution.program.specials;
  if (specials.contains(SpecialRegister::clock)) clock_ = specials.at(SpecialRegister::clock);
}

/// A number for a choice of the schedule, or 0 for the usual one.
Bits WarpRunner::draw() {
  return execution_.settings.seed == 0 ? 0 : hash(++draws_, execution_.settings.seed);
}

bool WarpRunner::take_turn() {
  constexpr int iterations_in_a_turn = 64;
  Warp& warp = *execution_.warp;
  const Index changes = execution_.changes;
  warp.iterations_left = iterations_in_a_turn;
  warp.has_polled = false;
  bool has_moved = false;
  while (ThreadGroup* const next = warp.next_group(execution_.signals(), draw())) {
    if (warp.iterations_left <= 0) {
      end_turn(*next, execution_.changes == changes);
      return true;
    }
    if (draw() % 4 == 1) return true;
    has_moved = true;
    run(warp.take(*next, execution_.work));
    if (warp.lanes_waiting(ThreadGroup::Wait::members) != 0) collectives_.meet();
  }
  if (has_moved) barriers_.after_turn();
  return has_moved;
}

/// The warp is in a loop, and has had its iterations.
void WarpRunner::end_turn(ThreadGroup& next, bool was_vain) {
  Warp& warp = *execution_.warp;
  ++warp.turns;
  warp.vain_turns = was_vain ? warp.vain_turns + 1 : 0;
  if (warp.vain_turns < 2) return;
  const Program& program = execution_.program;
  execution_.work += 8 * (program.lasting.second - program.lasting.first);
  // Only the thread that would run next can be told to spin: the others' registers have had no chance to
  // change.
  if (warp.repeats_a_state(execution_.signals())) next.idle_at = execution_.signals();
  if (warp.has_polled) next.rested_at = warp.turns;
}

void WarpRunner::run(ThreadGroup group) {
  Warp& warp = *execution_.warp;
  const Program& program = execution_.program;
  const BasicBlock& basic_block = program.basic_blocks[group.basic_block];
  LaneValues* const registers = warp.registers.data();
  if (group.op == basic_block.first) {
    execution_.observer->on_basic_block(warp.number, group.basic_block, group.lanes);
    execution_.block->instructions += basic_block.size();
    execution_.work += 20 + 6 * basic_block.size();
  }
  if (clock_ != no_index)
    registers[clock_].fill(16 * (execution_.cluster->time + execution_.block->instructions));
  for (int at = group.op; at < basic_block.end; ++at) {
    const Op& op = program.ops[at];
    const bool only_computes = op.kind == Op::Kind::compute && !op.is_collective();
    LaneMask active = group.lanes;
    RegisterPoison guard;
    if (op.guard != no_index) {
      active = lanes_where(registers[op.guard], group.lanes);
      if (warp.is_poisoned) guard = warp.poison[op.guard];
      if (!only_computes && guard.lanes != 0) poison_.check_guard(op, at, group.lanes);
    }
    if (!only_computes) {
      if (active != 0) group.lanes &= ~run_with_effects(group, at, active);
      if (group.lanes == 0) return;
    } else if (!warp.is_poisoned) {
      if (active != 0) op.run(op, registers, active);
    } else {
      if (active != 0) poison_.compute(op, at, active);
      for (const Register output : op.outputs) poison_.set(output, guard.lanes & group.lanes, guard.cause);
      execution_.work += 12;
    }
  }
  warp.move(group.basic_block, group.basic_block + 1, group.lanes);
}

LaneMask WarpRunner::run_with_effects(const ThreadGroup& group, int at, LaneMask active) {
  using Kind = Op::Kind;
  Warp& warp = *execution_.warp;
  const Op& op = execution_.program.ops[at];
  const auto wait_for = [&](ThreadGroup::Wait what) {
    warp.put({group.basic_block, group.rank, active, at, what});
    return active;
  };
  if (op.is_collective())
    return collectives_.run_at_once(at, active) ? 0 : wait_for(ThreadGroup::Wait::members);
  switch (op.kind) {
    case Kind::branch:
      warp.move(group.basic_block, execution_.program.basic_blocks[group.basic_block].target, active);
      return active;
    case Kind::exit:
      warp.live &= ~active;
      return active;
    case Kind::barrier:
      for (const Register input : op.inputs) {
        if ((warp.poison[input].lanes & active) != 0)
          poison_.reaches(warp.poison[input].cause, at, "a barrier");
      }
      return wait_for(ThreadGroup::Wait::barrier);
    case Kind::cluster_barrier:
      return barriers_.pass_cluster_barrier(op, active) ? 0 : wait_for(ThreadGroup::Wait::cluster);
    default:
      perform(op, at, active);
      return 0;
  }
}

void WarpRunner::perform(const Op& op, int at, LaneMask active) {
  using Kind = Op::Kind;
  Warp& warp = *execution_.warp;
  if (op.kind == Kind::compute) {
    execution_.work += std::max<Index>(50, 100 * static_cast<Index>(op.tensor_cycles));
    return warp.is_poisoned ? poison_.compute(op, at, active) : op.run(op, warp.registers.data(), active);
  }
  if (warp.is_poisoned) active = poison_.check_controls(op, at, active);
  if (active == 0) return;
  if (op.releases && op.kind == Kind::fence) warp.order.fence(op.is_within_block);
  // The lanes of a collective access are at one instruction, and a warp's instructions reach memory in order.
  const bool orders_lanes = op.is_collective() && op.kind != Kind::warp_barrier;
  if (orders_lanes) warp.order.sync_lanes(active, warp.live);
  switch (op.kind) {
    case Kind::commit_copies:
      memory_.commit(op.completion, active);
      break;
    case Kind::wait_for_copies:
      memory_.wait(op.completion, active, op.target);
      break;
    case Kind::mbarrier:
      poison_.clear(op.outputs, active);
      mbarriers_.run(at, active);
      break;
    case Kind::fence:
      break;
    case Kind::sleep:
      warp.has_polled = true;
      warp.iterations_left = std::min(warp.iterations_left, 1);
      break;
    case Kind::warp_barrier:
      for (LaneMask left = active; left != 0;) {
        const int lane = first_lane(left);
        const LaneMask together =
            (static_cast<LaneMask>(warp.registers[op.members][lane]) & left) | lane_bit(lane);
        warp.order.sync_lanes(together, warp.live);
        left &= ~together;
      }
      break;
    case Kind::unsupported:
      skip_unsupported(op, at, active);
      break;
    case Kind::trap:
      if (execution_.cluster->is_in_doubt) throw ClusterAbandoned{};
      throw CannotRun(at, op.cause);
    default:
      op.perform ? tiles_.run(at, active) : load_store_.run(at, active);
  }
  if (orders_lanes) warp.order.sync_lanes(active, warp.live);
}

void WarpRunner::skip_unsupported(const Op& op, int at, LaneMask active) {
  const auto message = [&] { return op.cause + " is not supported"; };
  if (op.is_volatile) {
    execution_.report(InstructionFinding::Kind::unsupported, at, message);
    execution_.cluster->is_in_doubt = true;
  }
  for (const Register output : op.outputs) {
    each_lane(active, [&](int lane) { execution_.warp->registers[output][lane] = 0; });
    poison_.set(output, active, poison_.cause(InstructionFinding::Kind::unsupported, at, message));
  }
}

}  // namespace kapbench::explain
