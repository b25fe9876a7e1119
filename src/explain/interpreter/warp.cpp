#include "explain/interpreter/warp.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace kapbench::explain {
namespace {

Bits special_value(SpecialRegister special, const std::array<Index, 3>& thread, int warp, int lane) {
  const LaneMask own = LaneMask{1} << lane;
  // clang-format off
  switch (special) {
    case SpecialRegister::thread_x: return thread[0];
    case SpecialRegister::thread_y: return thread[1];
    case SpecialRegister::thread_z: return thread[2];
    case SpecialRegister::lane: return lane;
    case SpecialRegister::warp: return warp;
    case SpecialRegister::own_lane: return own;
    case SpecialRegister::lanes_below: return own - 1;
    case SpecialRegister::lanes_up_to: return own | (own - 1);
    case SpecialRegister::lanes_above: return ~(own | (own - 1));
    case SpecialRegister::lanes_from: return ~(own - 1);
    default: return 0;
  }
  // clang-format on
}

}  // namespace

Warp::Warp(const Program& program, int position, const std::array<int, 3>& axes,
           std::vector<LoopProgress>& loops)
    : number(position),
      registers(program.registers),
      poison(program.registers),
      program_(program),
      loops_(loops) {
  for (const auto& [holder, value] : program.constants) registers[holder].fill(value);
  for (int lane = 0; lane < warp_size; ++lane) {
    const std::array<Index, 3> thread = coordinates_of(number * warp_size + lane, program.block, axes);
    for (const auto& [special, holder] : program.specials)
      registers[holder][lane] = special_value(special, thread, number, lane);
  }
}

void Warp::start_block(Index block, std::span<const std::pair<Register, Bits>> specials) {
  for (const auto& [holder, value] : specials) registers[holder].fill(value);
  // What the last block has left would differ with the number of the host's threads.
  std::fill(registers.begin() + program_.lasting.first, registers.begin() + program_.lasting.second,
            LaneValues{});
  stacks_.clear();
  stack_poison_.clear();
  if (is_poisoned) std::ranges::fill(poison, RegisterPoison{});
  is_poisoned = program_.watches_wraps;
  live = all_lanes >> (warp_size - std::min<Index>(warp_size, program_.block.count() - number * warp_size));
  groups.assign(1, {.lanes = live});
  order.start(static_cast<BlockId>(block), number);
  if (std::exchange(asynchronous_accesses, 0) != 0) queues = {};
  handed_over.reset();
  has_arrived = false;
  awaited = nullptr;
  polled_address = polled_step = 0;
  in_cluster_barrier = uneven_ = 0;
  turns = vain_turns = 0;
  signals_seen_ = no_index;
}

std::byte* Warp::stack(int lane) {
  stacks_.resize(warp_size * program_.stack_bytes);
  return stacks_.data() + lane * program_.stack_bytes;
}

PoisonCause* Warp::stack_poison(int lane) {
  stack_poison_.resize(warp_size * program_.stack_bytes);
  return stack_poison_.data() + lane * program_.stack_bytes;
}

LaneMask Warp::lanes_waiting(ThreadGroup::Wait wait) const {
  LaneMask lanes = 0;
  for (const ThreadGroup& group : groups) lanes |= group.wait == wait ? group.lanes : 0;
  return lanes;
}

ThreadGroup* Warp::next_group(Index signals, Bits choice) {
  const auto precedence = [choice](const ThreadGroup& group) {
    return std::pair(group.rested_at,
                     choice == 0 ? Bits(group.rank) << 32U | group.op : hash(choice, group.lanes));
  };
  ThreadGroup* next = nullptr;
  for (ThreadGroup& group : groups) {
    const bool can_run = group.wait == ThreadGroup::Wait::none && group.idle_at != signals;
    if (can_run && (next == nullptr || precedence(group) < precedence(*next))) next = &group;
  }
  return next;
}

ThreadGroup Warp::take(ThreadGroup& next, Index& work) {
  ThreadGroup group = std::exchange(next, groups.back());
  groups.pop_back();
  const BasicBlock& basic_block = program_.basic_blocks[group.basic_block];
  if (basic_block.counted && basic_block.counted->unrolling > 1 && group.op == basic_block.first)
    hold_back_remainders(group, work);
  return group;
}

/// Leaves in the group the threads whose next iteration is in the earliest part of the unrolled loop.
void Warp::hold_back_remainders(ThreadGroup& group, Index& work) {
  const BasicBlock& header = program_.basic_blocks[group.basic_block];
  const CountedLoop& loop = *header.counted;
  if (group.rank == header.rank) {
    bool differ = false;
    each_lane(group.lanes, [&](int lane) {
      trip_counts_[lane] = loop.trip_count(registers[loop.counter][lane], registers[loop.bound][lane]);
      iterations_done_[lane] = 0;
      differ |= trip_counts_[lane] != trip_counts_[std::countr_zero(group.lanes)];
    });
    uneven_ = differ ? uneven_ | group.lanes : uneven_ & ~group.lanes;
    work += 300;
  }
  if ((group.lanes & uneven_) == 0) return;
  LaneMask going = 0;
  for (int together = loop.unrolling; going == 0; together /= 2) {
    each_lane(group.lanes, [&](int lane) {
      const Index all = trip_counts_[lane];
      if (together == 1 || all - iterations_done_[lane] > all % together) going |= lane_bit(lane);
    });
  }
  each_lane(going, [&](int lane) { ++iterations_done_[lane]; });
  if (going != group.lanes)
    groups.push_back({group.basic_block, header.loop_end, group.lanes & ~going, header.first});
  group.lanes = going;
}

void Warp::put(const ThreadGroup& group) {
  for (ThreadGroup& other : groups) {
    if (other.op != group.op || other.basic_block != group.basic_block || other.rank != group.rank ||
        other.wait != group.wait)
      continue;
    other.lanes |= group.lanes;
    other.rested_at = 0;
    other.idle_at = no_index;
    return;
  }
  groups.push_back(group);
}

void Warp::move(int from, int to, LaneMask lanes) {
  const BasicBlock& next = program_.basic_blocks[to];
  const bool closes_loop = next.rank <= program_.basic_blocks[from].rank;
  loops_[to] = {closes_loop ? loops_[to].iterations + 1 : 0, from};
  if (closes_loop) --iterations_left;
  put({to, closes_loop ? next.loop_end : next.rank, lanes, next.first});
}

bool Warp::repeats_a_state(Index signals) {
  // The search starts afresh, or each handover of a lock would take twice as long as the one before.
  if (std::exchange(signals_seen_, signals) != signals) kept_state_ = states_seen_ = 0;
  std::uint64_t state = 0;
  for (const ThreadGroup& group : groups) state += hash(group.lanes, group.op);
  state += vectorised([&] {
    LaneValues sums{};
    for (Register each = program_.lasting.first; each < program_.lasting.second; ++each) {
      for (int lane = 0; lane < warp_size; ++lane)
        sums[lane] = std::rotl(sums[lane], 23) + (sums[lane] >> 7U) + registers[each][lane];
    }
    std::uint64_t all = 0;
    for (const Bits sum : sums) all = hash(sum, all);
    return all;
  });
  if (state == kept_state_) return true;
  if (std::has_single_bit(++states_seen_)) kept_state_ = state;
  return false;
}

}  // namespace kapbench::explain
