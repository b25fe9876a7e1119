// What can be told of a program without running it, by following values from op to op in any order.

#include <algorithm>
#include <set>

#include "explain/interpreter/program/program.hpp"

namespace kapbench::explain {
namespace {

/// Which shared variable a register's value is an address in: a region, or one of these.
constexpr int not_yet_known = -2;
constexpr int plain_number = -3;
constexpr int several_origins = no_index;

int either_origin(int left, int right) {
  if (left == not_yet_known || left == right) return right;
  return right == not_yet_known ? left : several_origins;
}

int origin_after(const Program& program, int at, const std::vector<int>& origins) {
  static const std::set<std::string> keep_addresses{"mov", "cvt", "cvta", "add", "sub",
                                                    "mad", "and", "or",   "xor", "mapa"};
  const Op& op = program.ops[at];
  if (op.kind != Op::Kind::compute) return plain_number;
  const std::string& opcode = program.instruction_of(at).opcode;
  if (opcode == "selp" && op.inputs.size() == 3)
    return either_origin(origins[op.inputs[0]], origins[op.inputs[1]]);
  int origin = plain_number;
  for (std::size_t input = 0; input < op.inputs.size(); ++input) {
    const int own = origins[op.inputs[input]];
    if (own == not_yet_known) return not_yet_known;
    if (own == plain_number) continue;
    const bool is_term =
        keep_addresses.contains(opcode) && (opcode != "sub" || input == 0) && (opcode != "mad" || input == 2);
    origin = is_term && origin == plain_number ? own : several_origins;
  }
  return origin;
}

/// Shared variables lie side by side, so only an address's origin tells that it has left its own.
void find_variables(Program& program, const std::map<Register, int>& addresses) {
  if (addresses.empty()) return;
  std::vector<int> origins(program.registers, plain_number);
  for (const Op& op : program.ops) {
    for (const Register output : op.outputs) origins[output] = not_yet_known;
  }
  for (const auto& [constant, region] : addresses) origins[constant] = region;
  for (bool grew = true; std::exchange(grew, false);) {
    for (int at = 0; at < std::ssize(program.ops); ++at) {
      const int own = origin_after(program, at, origins);
      for (const Register output : program.ops[at].outputs) {
        const int joined = either_origin(origins[output], own);
        grew |= std::exchange(origins[output], joined) != joined;
      }
    }
  }
  for (Op& op : program.ops) {
    if (op.may_touch_shared() && !op.perform) op.variable = std::max(origins[op.controls[0]], no_index);
  }
}

void drop_unread_results(Program& program) {
  std::vector<bool> is_read(program.registers);
  for (Op& op : program.ops) each_source(op, [&](Register source) { is_read[source] = true; });
  for (Op& op : program.ops) {
    if (op.kind == Op::Kind::atomic &&
        std::ranges::none_of(op.outputs, [&](Register each) { return is_read[each]; }))
      op.outputs.clear();
  }
}

/// The first value that a loop of compare-and-swap tries is only a guess, which the swap checks. NVIDIA's
/// guide reads it with a plain load, so such a load counts as an atomic one.
void strengthen_guesses(Program& program) {
  const auto swaps = [](const Op& op) {
    return op.kind == Op::Kind::atomic && op.action == Op::Action::compare_exchange && !op.outputs.empty();
  };
  if (std::ranges::none_of(program.ops, swaps)) return;
  std::multimap<Register, Op*> writers;
  for (Op& op : program.ops) {
    for (const Register output : op.outputs) writers.emplace(output, &op);
  }
  for (const Op& swap : program.ops) {
    if (!swaps(swap)) continue;
    std::set<Register> guesses{swap.inputs[0]};
    std::vector<Op*> loads;
    for (std::vector<Register> open{swap.inputs[0]}; !open.empty();) {
      const auto [first, end] = writers.equal_range(open.back());
      open.pop_back();
      for (auto entry = first; entry != end; ++entry) {
        Op* const writer = entry->second;
        if (writer->kind == Op::Kind::load && !writer->is_volatile) loads.push_back(writer);
        if (writer->is_move && guesses.insert(writer->inputs[0]).second) open.push_back(writer->inputs[0]);
      }
    }
    for (Op* const load : loads) {
      const bool is_same_place = load->controls == swap.controls && load->offset == swap.offset;
      const bool is_its_space = load->space == swap.space || swap.space == ptx::Space::generic;
      if (is_same_place || (is_its_space && guesses.contains(swap.outputs[0]))) {
        load->is_volatile = true;
        load->acquires = false;
      }
    }
  }
}

/// Marks the outputs of each op for which `marks(op)` holds, until no more are found.
template <class Marks>
void spread_marks(const Program& program, std::vector<bool>& is_marked, const Marks& marks) {
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Op& op : program.ops) {
      const bool has_marked_input =
          std::ranges::any_of(op.inputs, [&](Register input) { return is_marked[input]; });
      if (!marks(op, has_marked_input, grew)) continue;
      for (const Register output : op.outputs) {
        grew |= !is_marked[output];
        is_marked[output] = true;
      }
    }
  }
}

/// The registers whose values come from global memory, by whatever way.
std::vector<bool> find_data(const Program& program) {
  std::vector<bool> is_data(program.registers);
  bool is_stored = false;
  spread_marks(program, is_data, [&](const Op& op, bool has_data, bool& grew) {
    if (!op.touches_memory() || op.space == ptx::Space::constant) return has_data;
    has_data |=
        op.kind != Op::Kind::store && (op.may_touch_global() || (is_stored && op.space != ptx::Space::param));
    if (has_data && (op.is_bulk || (op.writes_memory() && op.space != ptx::Space::global)))
      grew |= !std::exchange(is_stored, true);
    return has_data;
  });
  return is_data;
}

/// The registers from which stored values are computed.
std::vector<bool> find_stored(const Program& program) {
  std::vector<bool> is_stored(program.registers);
  for (bool grew = true; std::exchange(grew, false);) {
    for (std::size_t at = program.ops.size(); at-- > 0;) {
      const Op& op = program.ops[at];
      if (!op.writes_memory() &&
          std::ranges::none_of(op.outputs, [&](Register each) { return is_stored[each]; }))
        continue;
      for (const Register input : op.inputs) {
        grew |= !is_stored[input];
        is_stored[input] = true;
      }
    }
  }
  return is_stored;
}

/// The registers that point into the tables of CUDA's own functions, such as that of sinf for large
/// arguments.
std::vector<bool> find_library_addresses(const Program& program) {
  std::vector<bool> is_of_library(program.registers);
  for (const auto& [holder, value] : program.constants) {
    const MemoryRegion* const region = program.region_at(value);
    is_of_library[holder] = region != nullptr && region->name.starts_with("__cudart");
  }
  spread_marks(program, is_of_library, [](const Op& op, bool has_address, bool& /*grew*/) {
    return has_address && op.kind == Op::Kind::compute;
  });
  return is_of_library;
}

/// Follows both ways from a branch until they meet, and tells whether they pass an access or the branch
/// itself.
template <class IsAccess>
bool decides_work(const Program& program, int start, const IsAccess& is_access) {
  const std::vector<BasicBlock>& blocks = program.basic_blocks;
  std::set<std::pair<int, int>> ahead;  // by rank; threads that have exited come last
  std::set<int> seen;
  const auto go_on_from = [&](int from) {
    const Op& last = program.ops[blocks[from].end - 1];
    const auto reach = [&](int to) {
      ahead.emplace(blocks[to].rank <= blocks[from].rank ? blocks[to].loop_end : blocks[to].rank, to);
    };
    if (last.kind == Op::Kind::exit) ahead.emplace(INT32_MAX, no_index);
    if (last.kind == Op::Kind::branch) reach(blocks[from].target);
    if (last.guard != no_index || (last.kind != Op::Kind::exit && last.kind != Op::Kind::branch))
      reach(from + 1);
  };
  for (go_on_from(start); ahead.size() > 1;) {
    const int next = ahead.extract(ahead.begin()).value().second;
    if (next == start) return true;
    if (!seen.insert(next).second) continue;
    if (std::any_of(program.ops.begin() + blocks[next].first, program.ops.begin() + blocks[next].end,
                    is_access))
      return true;
    go_on_from(next);
  }
  return false;
}

/// Whether values from global memory decide how often a loop goes round, or whether an array is accessed.
bool follows_data(const Program& program, const std::vector<bool>& is_data) {
  const std::vector<bool> is_of_library = find_library_addresses(program);
  const auto is_access = [&](const Op& op) {
    return (op.may_touch_global() || op.may_touch_shared()) &&
           (op.controls.empty() || !is_of_library[op.controls[0]]);
  };
  const auto is_decided = [&](const Op& op) { return op.guard != no_index && is_data[op.guard]; };
  if (std::ranges::any_of(program.ops, [&](const Op& op) { return is_decided(op) && is_access(op); }))
    return true;
  for (int at = 0; at < std::ssize(program.basic_blocks); ++at) {
    const Op& last = program.ops[program.basic_blocks[at].end - 1];
    if (last.ends_basic_block() && is_decided(last) && decides_work(program, at, is_access)) return true;
  }
  return false;
}

}  // namespace

void follow_data_flow(Program& program, const std::map<Register, int>& addresses) {
  find_variables(program, addresses);
  drop_unread_results(program);
  strengthen_guesses(program);
  const auto has_strong = [&](const auto& test) {
    return std::ranges::any_of(
        program.ops, [&](const Op& op) { return op.is_strong() && op.may_touch_global() && test(op); });
  };
  program.communicates = program.grid.count() > program.cluster.count() &&
                         has_strong([](const Op& op) { return op.writes_memory(); }) &&
                         has_strong([](const Op& op) { return !op.outputs.empty(); });
  const std::vector<bool> is_data = find_data(program);
  const std::vector<bool> is_stored = find_stored(program);
  program.follows_data = follows_data(program, is_data);
  for (Op& op : program.ops) {
    op.is_indirect = op.touches_memory() && !op.controls.empty() && is_data[op.controls[0]];
    op.makes_values = !op.outputs.empty() && (is_data[op.outputs[0]] || is_stored[op.outputs[0]]);
  }
}

}  // namespace kapbench::explain
