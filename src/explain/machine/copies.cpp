#include "explain/machine/copies.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace kapbench::explain {
namespace {

/// For one basic block: its instructions in each machine block.
using Presence = std::map<int, std::vector<int>>;

constexpr double anchor_weight = 100;

/// The assembler neither runs these ahead of their branch nor merges them.
bool is_anchor(const MachineInstruction& instruction) {
  return instruction.accesses_memory() || instruction.pipe == Pipe::tensor ||
         instruction.role == MachineInstruction::Role::barrier ||
         instruction.role == MachineInstruction::Role::shuffle;
}

class CopyFinder {
 public:
  CopyFinder(const MachineCode& code, const Program& program)
      : code_(code), program_(program), presences_(program.basic_blocks.size()) {
    for (int block = 0; block < std::ssize(code.blocks); ++block) {
      for (int at = code.blocks[block].first; at < code.blocks[block].end; ++at) {
        const MachineInstruction& instruction = code.instructions[at];
        const bool loads_parameter = instruction.role == MachineInstruction::Role::constant &&
                                     code.listed[at].operands.find("c[0x0][0x") != std::string::npos;
        if (instruction.role == MachineInstruction::Role::glue || instruction.is_spill || loads_parameter)
          continue;
        const auto [first, end] = code.ops_by_line.equal_range(code.listed[at].ptx_line);
        for (auto entry = first; entry != end; ++entry) {
          std::vector<int>& own = presences_[program.basic_block_of(entry->second)][block];
          if (own.empty() || own.back() != at) own.push_back(at);
        }
      }
    }
  }

  MachineCopies find() const {
    MachineCopies copies;
    for (int at = 0; at < std::ssize(presences_); ++at) copies.push_back(copies_of(at));
    share_out_blocks(copies);
    return copies;
  }

 private:
  int depth_of(int machine_loop) const {
    return machine_loop == no_index ? 0 : code_.loops[machine_loop].depth;
  }

  int loops_around(int basic_block) const {
    int depth = 0;
    for (int loop = program_.basic_blocks[basic_block].loop; loop != no_index;
         loop = program_.basic_blocks[loop].outer_loop)
      ++depth;
    return depth;
  }

  std::size_t lines_in(const Presence& presence, const std::vector<int>& blocks) const {
    std::set<int> lines;
    for (const int block : blocks) {
      for (const int at : presence.at(block)) lines.insert(code_.listed[at].ptx_line);
    }
    return lines.size();
  }

  /// Whether the instruction is all that one run of its op leaves, and is merged with no other run's.
  bool is_witness(int at) const {
    const MachineInstruction& instruction = code_.instructions[at];
    const Op& op = program_.ops[instruction.op];
    const std::string& opcode = program_.instruction_of(instruction.op).opcode;
    if (instruction.pipe == Pipe::fp32 || instruction.pipe == Pipe::fp64)
      return code_.listed[at].opcode() != "VIADD" &&
             (opcode == "fma" || opcode == "add" || opcode == "sub" || opcode == "mul");
    return is_anchor(instruction) && instruction.pipe != Pipe::tensor && !op.perform &&
           (op.may_touch_global() || !op.touches_memory());
  }

  /// Accesses to shared and local memory may be joined across iterations, but their bytes stay.
  int visits_by_bytes(int basic_block, const std::vector<int>& blocks) const {
    const auto is_joinable = [](const Op& op) {
      return (op.kind == Op::Kind::load || op.kind == Op::Kind::store) && !op.perform &&
             (op.space == ptx::Space::shared || op.space == ptx::Space::local);
    };
    int each_visit = 0;
    for (int at = program_.basic_blocks[basic_block].first; at < program_.basic_blocks[basic_block].end; ++at)
      each_visit += is_joinable(program_.ops[at]) ? program_.ops[at].bytes : 0;
    int issued = 0;
    for (const int block : blocks) {
      for (const int at : presences_[basic_block].at(block)) {
        const MachineInstruction& instruction = code_.instructions[at];
        if (instruction.accesses_memory() && is_joinable(program_.ops[instruction.op]))
          issued += instruction.bytes;
      }
    }
    return std::max(1, issued / std::max(1, each_visit));
  }

  int visits_in(int basic_block, const std::vector<int>& blocks) const {
    const Presence& presence = presences_[basic_block];
    static const std::set<std::string> routines{"div", "rem", "sqrt", "rcp", "rsqrt", "ex2", "lg2", "wmma"};
    // Other instructions may be merged across iterations, so those that recur most tell most.
    std::array<std::map<std::pair<int, std::string>, int>, 2> recurrences;
    for (const int block : blocks) {
      for (const int at : presence.at(block)) {
        if (!routines.contains(program_.instruction_of(code_.instructions[at].op).opcode))
          ++recurrences[is_witness(at) ? 0 : 1][{code_.listed[at].ptx_line, code_.listed[at].name}];
      }
    }
    const bool has_witnesses = !recurrences[0].empty();
    std::vector<int> counts;
    for (const auto& entry : recurrences[has_witnesses ? 0 : 1]) counts.push_back(entry.second);
    std::ranges::sort(counts);
    if (has_witnesses) return counts[counts.size() / 2];
    return std::max(counts.empty() ? 1 : counts[counts.size() * 3 / 4], visits_by_bytes(basic_block, blocks));
  }

  std::vector<MachineCopy> copies_of(int basic_block) const {
    const Presence& presence = presences_[basic_block];
    std::map<int, std::vector<int>> by_loop;
    for (const auto& entry : presence) {
      const int loop = code_.blocks[entry.first].loop;
      if (depth_of(loop) <= loops_around(basic_block)) by_loop[loop].push_back(entry.first);
    }
    std::size_t most_lines = 0;
    for (const auto& [loop, blocks] : by_loop) most_lines = std::max(most_lines, lines_in(presence, blocks));
    // Most of a loop's lines may have been moved out of it.
    std::erase_if(by_loop,
                  [&](const auto& entry) { return 5 * lines_in(presence, entry.second) < most_lines; });
    if (by_loop.empty()) return {};
    const auto main = std::ranges::max_element(by_loop, {}, [&](const auto& entry) {
      return std::pair(depth_of(entry.first), visits_in(basic_block, entry.second));
    });
    std::vector<MachineCopy> copies{{main->second, visits_in(basic_block, main->second)}};
    const bool is_hoisted = depth_of(main->first) < loops_around(basic_block) && copies[0].visits == 1 &&
                            std::ranges::all_of(main->second, [&](int block) {
                              return weight_of(presence.at(block)) < anchor_weight;
                            });
    if (is_hoisted) return {};
    const std::size_t lines = lines_in(presence, main->second);
    by_loop.erase(main);
    const auto add = [&](const std::vector<int>& blocks) {
      const int visits = visits_in(basic_block, blocks);
      const bool is_whole = 3 * lines_in(presence, blocks) >= 2 * lines;
      if (is_whole && visits < copies[0].visits &&
          std::ranges::count(copies, visits, &MachineCopy::visits) == 0)
        copies.push_back({blocks, visits});
      return is_whole;
    };
    for (auto& [loop, blocks] : by_loop) {
      if (loop == no_index || depth_of(loop) < depth_of(code_.blocks[copies[0].blocks[0]].loop))
        std::erase_if(blocks, [&](int block) { return add({block}); });
      if (!blocks.empty()) add(blocks);
    }
    std::ranges::stable_sort(copies, std::greater(), &MachineCopy::visits);
    return copies;
  }

  /// How much of a machine block is the basic block's. One that has become guards may be skipped in the PTX
  /// while the machine block runs.
  double weight_of(const std::vector<int>& instructions) const {
    double weight = 0;
    bool is_optional = false;
    for (const int at : instructions) {
      const MachineInstruction& instruction = code_.instructions[at];
      const bool has_new_guard =
          code_.listed[at].is_guarded && program_.ops[instruction.op].guard == no_index;
      is_optional |=
          has_new_guard && is_anchor(instruction) && instruction.role != MachineInstruction::Role::atomic;
      weight += has_new_guard ? 0.01 : is_anchor(instruction) ? anchor_weight : 1;
    }
    return is_optional ? weight / 1e4 : weight;
  }

  /// For each machine block, the blocks without a basic block that run when it does.
  std::vector<std::vector<int>> find_followers(const std::vector<double>& weights,
                                               const std::vector<bool>& is_spare) const {
    std::vector<std::vector<int>> followers(code_.blocks.size());
    for (int at = 0; at < std::ssize(code_.blocks); ++at) {
      if (weights[at] > 0 || is_spare[at]) continue;
      int leader = at;
      while (leader != no_index && weights[leader] == 0) leader = code_.blocks[leader].dominator;
      for (int next = at; leader == no_index && next < std::ssize(code_.blocks); ++next) {
        if (weights[next] > 0 && code_.blocks[next].loop == code_.blocks[at].loop) leader = next;
      }
      if (leader != no_index) followers[leader].push_back(at);
    }
    return followers;
  }

  /// Whether the machine block is of a further version of the basic block, as the assembler makes of a loop
  /// for each side of a condition. If it is in no copy, another stands for it.
  bool is_version(int block, int basic_block, const std::vector<MachineCopy>& copies) const {
    const Presence& presence = presences_[basic_block];
    if (copies.empty() || weight_of(presence.at(block)) < anchor_weight) return false;
    const int depth = depth_of(code_.blocks[block].loop);
    return (depth > 0 && depth >= depth_of(code_.blocks[copies[0].blocks[0]].loop)) ||
           2 * lines_in(presence, {block}) >= lines_in(presence, copies[0].blocks);
  }

  void share_out_blocks(MachineCopies& copies) const {
    std::vector<double> weights(code_.blocks.size());
    std::vector<bool> is_spare(code_.blocks.size());
    for (int at = 0; at < std::ssize(copies); ++at) {
      for (const auto& entry : presences_[at])
        is_spare[entry.first] = is_spare[entry.first] || is_version(entry.first, at, copies[at]);
      for (const MachineCopy& copy : copies[at]) {
        for (const int block : copy.blocks)
          weights[block] = std::max(weights[block], weight_of(presences_[at].at(block)));
      }
    }
    // The kernel starts with its first block, whatever is in that.
    const bool starts_alone = weights[0] == 0;
    if (starts_alone) weights[0] = HUGE_VAL;
    const std::vector<std::vector<int>> followers = find_followers(weights, is_spare);
    // Only the inlined copies of one function share a machine block, and they have the same instructions.
    std::vector<const std::vector<int>*> owners(code_.blocks.size());
    for (int at = 0; at < std::ssize(copies); ++at) {
      for (MachineCopy& copy : copies[at]) {
        copy.runs.resize(copy.visits);
        for (std::size_t place = 0; place < copy.blocks.size(); ++place) {
          const int block = copy.blocks[place];
          const std::vector<int>& own = presences_[at].at(block);
          if (weight_of(own) < weights[block] || (owners[block] != nullptr && *owners[block] != own))
            continue;
          owners[block] = &own;
          std::vector<int>& run = copy.runs[place * copy.visits / copy.blocks.size()];
          run.push_back(block);
          run.insert(run.end(), followers[block].begin(), followers[block].end());
          std::ranges::sort(run);
        }
      }
    }
    if (!starts_alone) return;
    if (copies[0].empty()) copies[0].push_back({{}, 1, {{}}});
    std::vector<int>& run = copies[0][0].runs[0];
    run.insert(run.begin(), followers[0].begin(), followers[0].end());
    run.insert(run.begin(), 0);
  }

  const MachineCode& code_;
  const Program& program_;
  std::vector<Presence> presences_;
};

}  // namespace

MachineCopies find_copies(const MachineCode& code, const Program& program) {
  return CopyFinder(code, program).find();
}

}  // namespace kapbench::explain
