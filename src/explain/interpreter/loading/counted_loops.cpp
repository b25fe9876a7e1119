// Finds the innermost loops whose trip count is known when a thread enters them.

#include <algorithm>

#include "explain/interpreter/instructions/real_format.hpp"
#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

/// The loop is the basic blocks from `head` to `tail`, which jumps back.
std::optional<CountedLoop> as_counted(const Program& program, int head, int tail) {
  const int first = program.basic_blocks[head].first;
  const int end = program.basic_blocks[tail].end;
  std::multimap<Register, int> writers;
  for (int at = first; at < end; ++at) {
    const Op& op = program.ops[at];
    const bool skips_ahead = op.kind == Op::Kind::branch && op.target > at && op.target < end;
    // Threads that are held back must not be waited for.
    const bool is_plain = (op.kind == Op::Kind::compute || op.touches_memory()) && !op.is_collective() &&
                          !op.is_volatile && (op.kind != Op::Kind::atomic || op.outputs.empty());
    if (!is_plain && !skips_ahead && at != end - 1) return std::nullopt;
    for (const Register output : op.outputs) writers.emplace(output, at);
  }
  const auto only_writer = [&](Register written, std::string_view opcode) {
    const int at = writers.count(written) == 1 ? writers.find(written)->second : no_index;
    return at != no_index && program.instruction_of(at).opcode == opcode && program.ops[at].inputs.size() == 2
               ? at
               : no_index;
  };
  const int test = only_writer(program.ops[end - 1].guard, "setp");
  if (test == no_index) return std::nullopt;
  const std::vector<Register>& sides = program.ops[test].inputs;
  const bool counts_left = writers.contains(sides[0]);
  const Register counter = sides[counts_left ? 0 : 1];
  const Register bound = sides[counts_left ? 1 : 0];
  const int advance = only_writer(counter, "add");
  if (advance == no_index || program.ops[advance].wrap == Op::Wrap::hides || writers.contains(bound))
    return std::nullopt;
  const std::vector<Register>& terms = program.ops[advance].inputs;
  const ptx::Instruction& comparison = program.instruction_of(test);
  const std::optional<ptx::Type> type = ptx::type_named(comparison.modifiers.back());
  if (terms[0] != counter || !program.constants.contains(terms[1]) || !type) return std::nullopt;
  const Index increment =
      IntegerFormat({ptx::Type::Kind::signed_integer, type->bytes}).as_signed(program.constants.at(terms[1]));
  if (increment == 0) return std::nullopt;
  return CountedLoop{counter, bound, *type, increment, comparison.has("le") || comparison.has("ge")};
}

}  // namespace

Index CountedLoop::trip_count(Bits start, Bits end) const {
  const __int128 distance = IntegerFormat({ptx::Type::Kind::signed_integer, type.bytes}).wide(end - start);
  const __int128 iterations = distance / increment + (includes_bound || distance % increment != 0 ? 1 : 0);
  return static_cast<Index>(std::clamp<__int128>(iterations, 1, INT64_MAX));
}

void find_counted_loops(Program& program) {
  for (int tail = 0; tail < std::ssize(program.basic_blocks); ++tail) {
    const int head = program.basic_blocks[tail].target;
    if (head != no_index && head <= tail)
      program.basic_blocks[head].counted = as_counted(program, head, tail);
  }
}

}  // namespace kapbench::explain
