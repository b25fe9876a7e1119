#include "explain/interpreter/instructions/translator.hpp"

#include <algorithm>

#include "explain/interpreter/instructions/real_format.hpp"

namespace kapbench::explain {

using ptx::Operand;

/// No register has a name in its operand, so this one can mark the second part of a register of 128 bits.
constexpr std::string_view upper_half_mark = "upper half";

Register SymbolTable::upper_half(Register lower) {
  const auto [entry, is_new] = upper_halves_.try_emplace(lower);
  if (is_new) entry->second = temporary();
  return entry->second;
}

InstructionTranslator::InstructionTranslator(const ptx::Instruction& instruction, SymbolTable& symbols,
                                             Program& program, int origin)
    : instruction_(instruction),
      symbols_(symbols),
      program_(program),
      origin_(origin),
      left_(instruction.modifiers.begin(), instruction.modifiers.end()) {
  if (instruction.guard) guard_ = in(*instruction.guard);
  first_op_ = program.ops.size();
  if (is("set")) result_type_ = take_type();
}

bool InstructionTranslator::take(std::string_view modifier) {
  const auto found = std::ranges::find(left_, modifier);
  if (found == left_.end()) return false;
  left_.erase(found);
  return true;
}

std::string_view InstructionTranslator::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) {
    if (take(modifier)) return modifier;
  }
  return {};
}

void InstructionTranslator::take_all_that_start(std::initializer_list<std::string_view> starts) {
  std::erase_if(left_, [&](std::string_view modifier) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return modifier.starts_with(start); });
  });
}

bool InstructionTranslator::take_before_type(std::string_view modifier) {
  const auto found = std::ranges::find_if(
      left_, [&](std::string_view each) { return each == modifier || ptx::type_named(each).has_value(); });
  return found != left_.end() && *found == modifier && take(modifier);
}

ptx::Type InstructionTranslator::take_type() {
  if ((is("mov") || is("ld") || is("ldu") || is("st")) && take("b128")) return {ptx::Type::Kind::bits, 8};
  for (const std::string_view modifier : left_) {
    const std::optional<ptx::Type> type = ptx::type_named(modifier);
    if (type && take(modifier)) return *type;
  }
  throw NotUnderstood{};
}

ptx::Space InstructionTranslator::take_space() {
  for (const std::string_view modifier : left_) {
    const std::optional<ptx::Space> space = ptx::space_named(modifier);
    if (space && take(modifier)) return *space;
  }
  return ptx::Space::generic;
}

bool InstructionTranslator::has_real_type() const {
  return std::ranges::any_of(left_, [](std::string_view modifier) {
    return modifier == "f32x2" || is_real(ptx::type_named(modifier).value_or(ptx::Type{}));
  });
}

const Operand& InstructionTranslator::operand(std::size_t at) const {
  if (at >= operands()) throw NotUnderstood{};
  return instruction_.operands[at];
}

Register InstructionTranslator::register_of(const Operand& operand) {
  const Register named = symbols_.named(operand);
  return operand.name == upper_half_mark ? symbols_.upper_half(named) : named;
}

Register InstructionTranslator::in(const Operand& operand, ptx::Type type) {
  if (operand.kind == Operand::Kind::integer) {
    const bool is_truth = type.kind == ptx::Type::Kind::predicate;
    return symbols_.constant(is_truth ? operand.value != 0 : operand.value);
  }
  if (operand.kind == Operand::Kind::real) {
    if (!is_real(type)) type = {ptx::Type::Kind::real, type.bytes == 8 ? 8 : 4};
    return symbols_.constant(RealFormat(type).write(operand.real));
  }
  if (operand.kind == Operand::Kind::list && operand.parts.size() == 1) return in(operand.parts[0], type);
  const Register named = register_of(operand);
  if (operand.is_negated) return helper({named}, per_lane([](Bits truth) { return ~truth & 1U; }));
  if (operand.offset == 0) return named;
  if (program_.constants.contains(named))
    return symbols_.constant(program_.constants[named] + operand.offset);
  return helper({named, symbols_.constant(operand.offset)}, per_lane([](Bits a, Bits b) { return a + b; }));
}

std::vector<Register> InstructionTranslator::sources(std::size_t count, ptx::Type type) {
  if (operands() != count + 1) throw NotUnderstood{};
  std::vector<Register> registers;
  for (std::size_t at = 1; at <= count; ++at) registers.push_back(in(at, type));
  return registers;
}

Register InstructionTranslator::out(const Operand& operand) {
  if (operand.kind == Operand::Kind::sink) return symbols_.temporary();
  if (operand.kind == Operand::Kind::list && operand.parts.size() == 1) return out(operand.parts[0]);
  if (operand.kind != Operand::Kind::reg) throw NotUnderstood{};
  return register_of(operand);
}

std::vector<Operand> InstructionTranslator::parts(std::size_t at) const {
  const Operand& whole = operand(at);
  if (whole.kind == Operand::Kind::reg && !whole.is_predicate && instruction_.has("b128")) {
    Operand upper = whole;
    upper.name = upper_half_mark;
    return {whole, upper};
  }
  const bool has_parts = whole.kind == Operand::Kind::list || whole.kind == Operand::Kind::pair;
  return has_parts ? whole.parts : std::vector{whole};
}

Bits InstructionTranslator::address(std::size_t at, Op& op) {
  const Operand& whole = operand(at);
  if (whole.kind != Operand::Kind::address || whole.parts.size() != 1) throw NotUnderstood{};
  Operand base = whole.parts[0];
  const Bits offset = std::exchange(base.offset, 0);
  op.controls.push_back(in(base));
  return offset;
}

Op& InstructionTranslator::emit(Op op) {
  op.origin = origin_;
  if (op.guard == no_index) op.guard = guard_;
  return program_.ops.emplace_back(std::move(op));
}

Register InstructionTranslator::helper(std::vector<Register> inputs, Op::Run run) {
  const Register output = symbols_.temporary();
  program_.ops.push_back(
      {.outputs = {output}, .inputs = std::move(inputs), .run = std::move(run), .origin = origin_});
  return output;
}

IntegerFormat::IntegerFormat(ptx::Type type)
    : bits(type.kind == ptx::Type::Kind::predicate ? 1 : 8 * std::clamp(type.bytes, 1, 8)),
      mask(~Bits{0} >> (64 - bits)),
      sign(type.kind == ptx::Type::Kind::signed_integer ? Bits{1} << (bits - 1) : 0) {}

Bits IntegerFormat::saturated(__int128 value) const {
  return static_cast<Bits>(std::clamp<__int128>(value, -__int128{sign}, mask - sign));
}

}  // namespace kapbench::explain
