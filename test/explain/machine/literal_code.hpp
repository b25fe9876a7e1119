#pragma once

#include "core/text.hpp"
#include "explain/interpreter/ptx_kernel.hpp"
#include "explain/machine/code.hpp"

namespace kapbench::explain::test {

/// Machine code is tied to PTX by lines.
inline std::string one_to_a_line(const std::string& body) { return replace_all(body, ";", ";\n"); }

inline std::string machine_name_of(const Op& op, const ptx::Instruction& instruction) {
  const std::string space = op.space == ptx::Space::shared ? "S" : op.space == ptx::Space::local ? "L" : "G";
  switch (op.kind) {
    case Op::Kind::load:
      return op.space == ptx::Space::constant ? "LDC" : "LD" + space;
    case Op::Kind::store:
      return "ST" + space;
    case Op::Kind::atomic:
      return "ATOM" + space;
    case Op::Kind::branch:
      return "BRA";
    case Op::Kind::barrier:
      return "BAR";
    case Op::Kind::exit:
      return "EXIT";
    default:
      return instruction.opcode == "fma" ? "FFMA" : "IADD3";
  }
}

/// What an assembler would make that changes nothing, and waits for a load where its value is first used.
inline sass::Code literal_code(const Program& program) {
  sass::Code code;
  std::map<Register, int> scoreboards;
  for (int at = 0; at < std::ssize(program.ops); ++at) {
    Op op = program.ops[at];
    sass::Instruction& made = code.emplace_back(sass::Instruction{
        machine_name_of(op, program.instruction_of(at)), "`(label)", op.guard != no_index,
        op.kind == Op::Kind::branch ? op.target : no_index, program.instruction_of(at).line});
    each_source(op, [&](Register source) {
      made.control.awaited |= scoreboards.contains(source) ? 1U << scoreboards[source] : 0;
    });
    if (op.touches_memory() && !op.outputs.empty()) scoreboards[op.outputs[0]] = made.control.result = at % 6;
  }
  // A loop's next iteration may use what this one has loaded.
  for (sass::Instruction& each : code)
    each.control.awaited |= each.name == "BRA" || each.name == "EXIT" ? 63 : 0;
  return code;
}

}  // namespace kapbench::explain::test
