#include "explain/machine/requests.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace kapbench::explain {
namespace {

bool is_joinable(const sass::Instruction& listed) {
  const std::string_view opcode = listed.opcode();
  return opcode == "LDS" || opcode == "STS" || opcode == "LDL" || opcode == "STL";
}

/// What one copy issues for one line of PTX.
struct Issued {
  int widest = 0;
  int bytes = 0;
};

void note_joined(Program& program, const BasicBlock& basic_block, const MachineCopy& copy,
                 const MachineCode& code) {
  std::map<std::pair<int, bool>, Issued> issued;  // by line, and whether it is a store
  std::set<std::pair<bool, bool>> kinds;          // whether it is to shared memory, and a store
  for (const int block : copy.blocks) {
    for (int at = code.blocks[block].first; at < code.blocks[block].end; ++at) {
      const MachineInstruction& instruction = code.instructions[at];
      if (!is_joinable(code.listed[at]) || instruction.is_spill) continue;
      const bool stores = instruction.role == MachineInstruction::Role::store;
      Issued& own = issued[{code.listed[at].ptx_line, stores}];
      own = {std::max(own.widest, instruction.bytes), own.bytes + instruction.bytes};
      kinds.emplace(code.listed[at].opcode().ends_with('S'), stores);
    }
  }
  for (int at = basic_block.first; at < basic_block.end; ++at) {
    Op& op = program.ops[at];
    const bool stores = op.kind == Op::Kind::store;
    const int line = program.instruction_of(at).line;
    if ((op.kind != Op::Kind::load && !stores) || op.perform || op.is_volatile) continue;
    if (const auto own = issued.find({line, stores}); own != issued.end()) {
      const auto [first, end] = code.ops_by_line.equal_range(line);
      const auto on_line = std::count_if(first, end, [&](const auto& entry) {
        return entry.second >= basic_block.first && entry.second < basic_block.end &&
               program.ops[entry.second].kind == op.kind;
      });
      op.issued_bytes = own->second.widest;
      // Sums of these fractions are exact, and so do not depend on their order.
      op.issued_share = std::min(1.0F, std::round(1024.0F * static_cast<float>(own->second.bytes) /
                                                  static_cast<float>(own->second.widest * copy.visits *
                                                                     std::max<Index>(1, on_line))) /
                                           1024);
    } else if ((op.space == ptx::Space::shared || op.space == ptx::Space::local) &&
               kinds.contains({op.space == ptx::Space::shared, stores})) {
      op.issued_share = 0;
    }
  }
}

/// The assembler elects one thread to update for the warp, which shows as a guard that the PTX's own line
/// computes. Or shared memory counts the threads itself.
void note_aggregated(Program& program, const MachineCode& code) {
  std::set<int> electing;
  for (const sass::Instruction& listed : code.listed) {
    const std::string_view opcode = listed.opcode();
    if (opcode == "VOTEU" || opcode == "VOTE" || opcode == "REDUX" || opcode == "ISETP")
      electing.insert(listed.ptx_line);
  }
  for (std::size_t at = 0; at < code.listed.size(); ++at) {
    const sass::Instruction& listed = code.listed[at];
    if (code.instructions[at].role != MachineInstruction::Role::atomic ||
        !(listed.has("POPC") ||
          (listed.is_guarded && !listed.has("CAST") && electing.contains(listed.ptx_line))))
      continue;
    const auto [first, end] = code.ops_by_line.equal_range(listed.ptx_line);
    for (auto entry = first; entry != end; ++entry) {
      Op& op = program.ops[entry->second];
      op.is_aggregated = op.kind == Op::Kind::atomic && op.type.kind != ptx::Type::Kind::real &&
                         op.action < Op::Action::exchange;
    }
  }
}

}  // namespace

void note_requests(Program& program, const MachineCode& code, const MachineCopies& copies) {
  for (std::size_t at = 0; at < copies.size(); ++at) {
    if (copies[at].empty()) continue;
    BasicBlock& basic_block = program.basic_blocks[at];
    const MachineCopy& main = copies[at][0];
    note_joined(program, basic_block, main, code);
    if (basic_block.counted && copies[at].size() > 1 &&
        std::has_single_bit(static_cast<unsigned>(main.visits)))
      basic_block.counted->unrolling = main.visits;
  }
  note_aggregated(program, code);
  const auto uses_stack = [&](const sass::Instruction& each) {
    return each.opcode() == "STL" || each.opcode() == "LDL";
  };
  if (std::ranges::any_of(code.listed, uses_stack)) return;
  // The assembler has put the PTX's local arrays into registers.
  for (Op& op : program.ops) {
    if (op.space == ptx::Space::local) op.issued_share = 0;
  }
}

}  // namespace kapbench::explain
