#include "explain/interpreter/tiles/matrix_syntax.hpp"

#include <charconv>

namespace kapbench::explain {
namespace {

/// Removes a letter and the size after it from the start of `text`. Gives 0 if they are not there.
int take_matrix_size(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return 0;
  int size = 0;
  text.remove_prefix(std::from_chars(text.data() + 1, text.data() + text.size(), size).ptr - text.data());
  return size > 0 && size <= 256 ? size : 0;
}

bool can_accumulate(MatrixElement sum, MatrixElement factor) {
  using E = MatrixElement;
  if (factor == E::f32 || factor == E::s32) return false;
  if (needs_doubles(factor)) return sum == (is_whole_number(factor) ? E::s32 : E::f64);
  return sum == E::f32 || (sum == E::f16 && factor != E::bf16 && factor != E::tf32);
}

}  // namespace

MatrixShape take_matrix_shape(InstructionTranslator& translator) {
  for (const std::string_view modifier : translator.modifiers()) {
    std::string_view rest = modifier;
    const MatrixShape shape{take_matrix_size(rest, 'm'), take_matrix_size(rest, 'n'),
                            take_matrix_size(rest, 'k')};
    if (rest.empty() && shape.m * shape.n * shape.k != 0 && translator.take(modifier)) return shape;
  }
  throw NotUnderstood{};
}

std::vector<MatrixElement> take_matrix_elements(InstructionTranslator& translator) {
  std::vector<MatrixElement> types;
  for (const std::string_view modifier : std::vector(translator.modifiers())) {
    const std::optional<MatrixElement> type = matrix_element_named(modifier);
    if (type && translator.take(modifier)) types.push_back(*type);
  }
  return types;
}

bool take_is_by_columns(InstructionTranslator& translator) {
  for (const std::string_view modifier : translator.modifiers()) {
    if ((modifier == "row" || modifier == "col") && translator.take(modifier)) return modifier == "col";
  }
  throw NotUnderstood{};
}

void bind_inputs(InstructionTranslator& translator, std::size_t at, int count, MatrixElement type, Op& op) {
  const std::vector<ptx::Operand> parts = translator.parts(at);
  if (std::ssize(parts) != count) throw NotUnderstood{};
  for (const ptx::Operand& part : parts)
    op.inputs.push_back(translator.in(part, {ptx::Type::Kind::bits, register_type_of(type).bytes}));
}

void bind_outputs(InstructionTranslator& translator, std::size_t at, int count, Op& op) {
  const std::vector<ptx::Operand> parts = translator.parts(at);
  if (std::ssize(parts) != count) throw NotUnderstood{};
  for (const ptx::Operand& part : parts) op.outputs.push_back(translator.out(part));
}

int immediate_operand(const InstructionTranslator& translator, std::size_t at, int least, int greatest) {
  const ptx::Operand& operand = translator.operand(at);
  if (operand.kind != ptx::Operand::Kind::integer || operand.value < least || operand.value > greatest)
    throw NotUnderstood{};
  return static_cast<int>(operand.value);
}

ptx::Type register_type_of(MatrixElement type) {
  using Kind = ptx::Type::Kind;
  if (type == MatrixElement::f16) return {Kind::real, 4, true};
  if (type == MatrixElement::f32 || type == MatrixElement::f64) return {Kind::real, bits_of(type) / 8};
  return {Kind::bits, 4};
}

int wmma_registers(const Fragment& fragment, MatrixRole role) {
  return role != MatrixRole::accumulator && fragment.type == MatrixElement::f16 ? 8 : fragment.registers();
}

bool wmma_has(MatrixShape shape, MatrixElement type, MatrixRole role) {
  using E = MatrixElement;
  const auto is_for = [&](std::initializer_list<E> factors) {
    return std::ranges::any_of(factors, [&](E factor) {
      return role == MatrixRole::accumulator ? can_accumulate(type, factor) : type == factor;
    });
  };
  if (shape == MatrixShape{16, 16, 16} || shape == MatrixShape{32, 8, 16} || shape == MatrixShape{8, 32, 16})
    return is_for({E::f16, E::bf16, E::s8, E::u8});
  if (shape == MatrixShape{16, 16, 8}) return is_for({E::tf32});
  if (shape == MatrixShape{8, 8, 4}) return is_for({E::f64});
  if (shape == MatrixShape{8, 8, 32}) return is_for({E::s4, E::u4});
  return shape == MatrixShape{8, 8, 128} && is_for({E::b1});
}

ProductForm::ProductForm(InstructionTranslator& translator, MatrixElement of_d, MatrixElement of_a,
                         MatrixElement of_b, MatrixElement of_c)
    : d(of_d), a(of_a), b(of_b), c(of_c) {
  if (!can_accumulate(d, a) || !can_accumulate(c, b) || !can_accumulate(d, b) || bits_of(a) != bits_of(b) ||
      (bits_of(a) > 8 && a != b))
    throw NotUnderstood{};
  if (a == MatrixElement::b1) {
    const std::string_view operation = translator.take_any({"and", "xor"});
    if (operation.empty() || !translator.take("popc")) throw NotUnderstood{};
    counts_differences = operation == "xor";
  } else if (a == MatrixElement::f64) {
    translator.take("rn");
  } else if (is_whole_number(a)) {
    saturates = translator.take("satfinite");
  }
}

float ProductForm::cycles(MatrixShape shape) const {
  // In a cycle it makes 32 products of doubles, or 512 of halves. Those of other types go by their bits.
  const int per_cycle = a == MatrixElement::f64 ? 32 : 512 * 16 / bits_of(a);
  return static_cast<float>(shape.m * shape.n * shape.k) / static_cast<float>(per_cycle);
}

}  // namespace kapbench::explain
