#include "explain/interpreter/collectives.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {

using Wait = ThreadGroup::Wait;

LaneMask Collectives::mask_of(int op, int lane) const {
  return static_cast<LaneMask>(execution_.warp->registers[execution_.program.ops[op].members][lane]);
}

void Collectives::run(const Op& op, int at, LaneMask lanes) {
  Warp& warp = *execution_.warp;
  if (op.is_aligned && lanes != all_lanes) {
    execution_.report(InstructionFinding::Kind::bad_mask, at, [&] {
      return fmt::format("{} comes without lane {}, and a matrix instruction needs all 32 lanes of a warp",
                         execution_.thread_named(first_lane(lanes)), first_lane(~lanes));
    });
  }
  LaneMask strangers = 0;
  if (op.is_shuffle()) {
    // Its `action` tells how the source is chosen.
    const LaneValues& masks = warp.registers[op.members];
    each_lane(lanes == all_lanes && low_word(masks[0]) == all_lanes ? 0 : lanes, [&](int lane) {
      const int source = shuffle_source(op, warp.registers.data(), lane);
      if (source != no_index && !has_lane(lanes & static_cast<LaneMask>(masks[lane]), source))
        strangers |= lane_bit(lane);
    });
  }
  const int stranger = first_lane(strangers);
  const int source = strangers != 0 ? shuffle_source(op, warp.registers.data(), stranger) : 0;
  perform_(op, at, lanes);
  if (strangers == 0) return;
  const auto message = [&] {
    return fmt::format("{} shuffles from lane {}, which takes no part", execution_.thread_named(stranger),
                       source);
  };
  poison_.set(op.outputs[0], strangers, poison_.cause(InstructionFinding::Kind::bad_mask, at, message));
}

bool Collectives::run_at_once(int op, LaneMask lanes) {
  const Op& own = execution_.program.ops[op];
  const Warp& warp = *execution_.warp;
  const LaneValues& masks = warp.registers[own.members];
  const bool is_whole = lanes == warp.live && vectorised([&] {
                          Bits common = all_lanes;
                          for (const Bits mask : masks) common &= mask;
                          return common == all_lanes;
                        });
  if (!is_whole) {
    LaneMask outsiders = 0;
    each_lane(lanes, [&](int lane) { outsiders |= lane_bit(lane) & ~mask_of(op, lane); });
    if (outsiders != 0) {
      execution_.report(InstructionFinding::Kind::bad_mask, op, [&] {
        const int lane = first_lane(outsiders);
        return fmt::format("{} is lane {}, and is not in its own mask, {:#010x}",
                           execution_.thread_named(lane), lane, mask_of(op, lane));
      });
    }
    execution_.work += 100;
    // Whether a mask's lanes all have that mask is only asked of those that have to wait anyway.
    bool lacks_members = false;
    each_lane(lanes & ~outsiders,
              [&](int lane) { lacks_members |= (mask_of(op, lane) & warp.live & ~lanes) != 0; });
    if (lacks_members) return false;
  }
  run(own, op, lanes);
  return true;
}

LaneMask Collectives::peers_of(const ThreadGroup& group, int lane) const {
  const Program& program = execution_.program;
  const LaneMask mask = mask_of(group.op, lane);
  LaneMask peers = 0;
  for (const ThreadGroup& other : execution_.warp->groups) {
    if (other.wait != Wait::members) continue;
    if (other.op != group.op) {
      const ptx::Instruction& own = program.instruction_of(group.op);
      const ptx::Instruction& theirs = program.instruction_of(other.op);
      if (program.ops[group.op].is_aligned || own.opcode != theirs.opcode ||
          own.modifiers != theirs.modifiers)
        continue;
    }
    each_lane(other.lanes, [&](int each) { peers |= mask_of(other.op, each) == mask ? lane_bit(each) : 0; });
  }
  return peers;
}

void Collectives::run_across(LaneMask lanes) {
  Warp& warp = *execution_.warp;
  const Program& program = execution_.program;
  std::vector<ThreadGroup> parts;
  warp.resume(Wait::members, lanes, [&](const ThreadGroup& group) { parts.push_back(group); });
  execution_.work += 500;
  const int at = parts[0].op;
  if (parts.size() == 1 || program.ops[at].is_aligned) return run(program.ops[at], at, lanes);
  Op joint = program.ops[at];
  Register spare = program.first_spare;
  joint.members = spare++;
  for (std::vector<Register>* registers : {&joint.inputs, &joint.outputs}) {
    for (Register& each : *registers) each = spare++;
  }
  const auto copy = [&](Register from, Register to, LaneMask some) {
    each_lane(some, [&](int lane) { warp.registers[to][lane] = warp.registers[from][lane]; });
    warp.poison[to].lanes &= ~some;
    poison_.set(to, warp.poison[from].lanes & some, warp.poison[from].cause);
  };
  for (const ThreadGroup& part : parts) {
    const Op& op = program.ops[part.op];
    copy(op.members, joint.members, part.lanes);
    for (std::size_t input = 0; input < op.inputs.size(); ++input)
      copy(op.inputs[input], joint.inputs[input], part.lanes);
  }
  run(joint, at, lanes);
  for (const ThreadGroup& part : parts) {
    const Op& op = program.ops[part.op];
    for (std::size_t output = 0; output < op.outputs.size(); ++output)
      copy(joint.outputs[output], op.outputs[output], part.lanes);
  }
}

void Collectives::meet() {
  Warp& warp = *execution_.warp;
  for (LaneMask left = warp.lanes_waiting(Wait::members); left != 0;) {
    const int lane = first_lane(left);
    const ThreadGroup& group = *std::ranges::find_if(
        warp.groups, [&](const ThreadGroup& each) { return has_lane(each.lanes, lane); });
    const LaneMask peers = peers_of(group, lane);
    execution_.work += 60;
    left &= ~peers;
    if ((mask_of(group.op, lane) & warp.live & ~peers) == 0) run_across(peers);
  }
}

bool Collectives::give_up() {
  Warp& warp = *execution_.warp;
  const auto group = std::ranges::find(warp.groups, Wait::members, &ThreadGroup::wait);
  if (group == warp.groups.end()) return false;
  const int lane = first_lane(group->lanes);
  const LaneMask peers = peers_of(*group, lane);
  const LaneMask mask = mask_of(group->op, lane);
  execution_.report(InstructionFinding::Kind::bad_mask, group->op, [&] {
    return fmt::format("{} waits for lane {} of its mask, {:#010x}, which never comes with that mask",
                       execution_.thread_named(lane), first_lane(mask & warp.live & ~peers), mask);
  });
  run_across(peers);
  return true;
}

}  // namespace kapbench::explain
