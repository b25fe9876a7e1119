#include "explain/machine/code.hpp"

#include <algorithm>

#include "explain/machine/opcodes.hpp"

namespace kapbench::explain {
namespace {

bool is_jump(const sass::Instruction& each) { return each.opcode() == "BRA" && each.target >= 0; }
bool is_call(const sass::Instruction& each) { return each.opcode() == "CALL" && each.target >= 0; }
/// The assembler has routines of its own, as for a division of 64 bits.
bool calls_assembler(const sass::Instruction& each) {
  return is_call(each) && each.operands.find("__cuda_") != std::string::npos;
}
bool leaves(const sass::Instruction& each) {
  const std::string_view opcode = each.opcode();
  return opcode == "BRA" || opcode == "BRX" || opcode == "EXIT" || opcode == "RET";
}
/// A branch may also name a predicate, or the mask of a warp that could have diverged, before its label.
bool goes_on(const sass::Instruction& each) {
  return !leaves(each) || each.is_guarded || (is_jump(each) && !each.operands.starts_with('`'));
}

/// Whether the instruction starts the slow way of a division or a root: a call, right after a branch that
/// was made from the same line and leads around it.
bool starts_slow_path(const sass::Code& code, int at) {
  if (at == 0 || !is_jump(code[at - 1]) || !goes_on(code[at - 1])) return false;
  for (int next = at; next < code[at - 1].target && !leaves(code[next]); ++next) {
    if (calls_assembler(code[next])) return code[next].ptx_line == code[at - 1].ptx_line;
  }
  return false;
}

void mark_reachable(const sass::Code& code, int start, bool only_usual, std::vector<bool>& is_reached) {
  for (std::vector<int> open{start}; !open.empty();) {
    const int at = open.back();
    open.pop_back();
    if (at >= std::ssize(code) || is_reached[at]) continue;
    is_reached[at] = true;
    const sass::Instruction& each = code[at];
    const bool is_rare = calls_assembler(each) || each.has("DIV");
    if ((is_jump(each) || is_call(each)) && !(only_usual && is_rare)) open.push_back(each.target);
    const bool is_rare_next = each.has("CONV") || starts_slow_path(code, at + 1);
    if (goes_on(each) && !(only_usual && is_rare_next)) open.push_back(at + 1);
  }
}

std::vector<bool> find_usual(const sass::Code& code) {
  std::vector<bool> is_reached(code.size());
  std::vector<bool> is_usual(code.size());
  // What no label leads to is the target of a jump table or of a pointer.
  for (int at = 0; at < std::ssize(code); ++at) {
    if (is_reached[at] || code[at].opcode() == "NOP" || code[at].target == at) continue;
    mark_reachable(code, at, false, is_reached);
    mark_reachable(code, at, true, is_usual);
  }
  return is_usual;
}

/// The code without what is rare, and with the assembler's routines in the place of their calls.
sass::Code usual_part(const sass::Code& code) {
  const std::vector<bool> is_usual = find_usual(code);
  sass::Code usual;
  std::vector<int> moved_to(code.size(), no_index);
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (!is_usual[at]) continue;
    moved_to[at] = static_cast<int>(usual.size());
    usual.push_back(code[at]);
    if (!calls_assembler(code[at])) continue;
    for (int next = code[at].target; next < std::ssize(code) && goes_on(code[next]); ++next) {
      if (leaves(code[next])) continue;
      usual.push_back(code[next]);
      usual.back().ptx_line = code[at].ptx_line;
    }
  }
  for (sass::Instruction& each : usual) each.target = is_jump(each) ? moved_to[each.target] : no_index;
  return usual;
}

void cut_into_blocks(MachineCode& code, std::vector<int>& block_of) {
  const sass::Code& listed = code.listed;
  std::vector<bool> starts(listed.size() + 1);
  starts[0] = true;
  for (std::size_t at = 0; at < listed.size(); ++at) {
    if (is_jump(listed[at])) starts[listed[at].target] = true;
    if (leaves(listed[at])) starts[at + 1] = true;
  }
  for (int at = 0; at < std::ssize(listed); ++at) {
    if (starts[at]) code.blocks.push_back({at});
    code.blocks.back().end = at + 1;
    block_of.push_back(static_cast<int>(code.blocks.size()) - 1);
  }
}

/// The assembler keeps a loop's blocks together, so a loop is the span of a jump back. One within a single
/// line of PTX, as a shared atomic has, is that instruction's own affair.
void find_loops(MachineCode& code, const std::vector<int>& block_of) {
  std::map<int, int> last_by_header;
  for (int at = 0; at < std::ssize(code.listed); ++at) {
    const sass::Instruction& jump = code.listed[at];
    if (is_jump(jump) && jump.target <= at &&
        std::any_of(code.listed.begin() + jump.target, code.listed.begin() + at,
                    [&](const sass::Instruction& each) { return each.ptx_line != jump.ptx_line; }))
      last_by_header[block_of[jump.target]] = block_of[at];
  }
  std::vector<std::pair<int, int>> open;  // each loop, and its last block
  for (int at = 0; at < std::ssize(code.blocks); ++at) {
    while (!open.empty() && open.back().second < at) open.pop_back();
    if (const auto header = last_by_header.find(at); header != last_by_header.end()) {
      code.loops.push_back({open.empty() ? no_index : open.back().first, static_cast<int>(open.size()) + 1});
      open.emplace_back(code.loops.size() - 1, header->second);
    }
    if (!open.empty()) code.blocks[at].loop = open.back().first;
  }
}

void find_dominators(MachineCode& code, const std::vector<int>& block_of) {
  std::vector<int> first_source(code.blocks.size(), INT32_MAX);
  for (int at = 0; at < std::ssize(code.listed); ++at) {
    if (!is_jump(code.listed[at]) || code.listed[at].target <= at) continue;
    int& source = first_source[block_of[code.listed[at].target]];
    source = std::min(source, block_of[at]);
  }
  for (int at = 1; at < std::ssize(code.blocks); ++at) {
    int before = at - 1;
    for (int passed = at; passed > before; --passed) {
      before = std::min(before, first_source[passed]);
      if (passed == before + 1 && before >= 0 && code.blocks[before].loop != code.blocks[at].loop) --before;
    }
    code.blocks[at].dominator = before;
  }
}

/// An instruction of PTX may have become several ops, of which the one that accesses memory tells most.
std::multimap<int, int> ops_by_line(const Program& program) {
  std::map<int, int> by_origin;
  for (int at = 0; at < std::ssize(program.ops); ++at) {
    int& op = by_origin.try_emplace(program.ops[at].origin, at).first->second;
    if (!program.ops[op].touches_memory() && program.ops[op].tensor_cycles == 0) op = at;
  }
  std::multimap<int, int> ops;
  for (const auto& [origin, op] : by_origin) ops.emplace(program.instruction_of(op).line, op);
  return ops;
}

/// Whether the op could be what a machine instruction was made from, where a line has several.
bool suits(const Op& op, const MachineInstruction& instruction) {
  if (instruction.role == MachineInstruction::Role::barrier) return op.ends_basic_block();
  if (instruction.pipe == Pipe::tensor) return op.tensor_cycles > 0;
  return op.touches_memory() == instruction.accesses_memory() &&
         (instruction.role != MachineInstruction::Role::load || !op.writes_memory()) &&
         (instruction.role != MachineInstruction::Role::store || op.writes_memory());
}

void add_instruction(MachineCode& code, const sass::Instruction& listed, const Program& program) {
  MachineInstruction& instruction =
      code.instructions.emplace_back(classified(listed, code.instructions.empty() ? nullptr : &listed - 1));
  const auto [first, end] = code.ops_by_line.equal_range(listed.ptx_line);
  const auto suited = std::find_if(
      first, end, [&](const auto& entry) { return suits(program.ops[entry.second], instruction); });
  if (first != end) instruction.op = (suited != end ? suited : first)->second;
  if (listed.opcode() != "LDL" && listed.opcode() != "STL") return;
  const ptx::Space space = suited != end ? program.ops[suited->second].space : ptx::Space::global;
  instruction.is_spill = space != ptx::Space::local && space != ptx::Space::generic;
}

}  // namespace

MachineCode read_machine_code(const sass::Code& listed, const Program& program) {
  MachineCode code{{}, {}, {}, usual_part(listed), ops_by_line(program)};
  for (const sass::Instruction& each : code.listed) add_instruction(code, each, program);
  if (std::ranges::all_of(code.instructions, [](const auto& each) { return each.op == no_index; }))
    throw sass::Unreadable("its machine code has no lines of PTX");
  std::vector<int> block_of;
  cut_into_blocks(code, block_of);
  find_loops(code, block_of);
  find_dominators(code, block_of);
  return code;
}

}  // namespace kapbench::explain
