#pragma once

// What the translations of `mma`, `wmma` and `wgmma` have in common. Each function throws NotUnderstood.

#include "explain/interpreter/instructions/translator.hpp"
#include "explain/interpreter/tiles/matrix_fragment.hpp"

namespace kapbench::explain {

MatrixShape take_matrix_shape(InstructionTranslator& translator);
/// Takes all types, in their order.
std::vector<MatrixElement> take_matrix_elements(InstructionTranslator& translator);
/// Takes the first `row` or `col`.
bool take_is_by_columns(InstructionTranslator& translator);

/// Adds the registers of an operand, which must be `count`, to the op's inputs or outputs.
void bind_inputs(InstructionTranslator& translator, std::size_t at, int count, MatrixElement type, Op& op);
void bind_outputs(InstructionTranslator& translator, std::size_t at, int count, Op& op);
/// An operand that must be a number within these bounds.
int immediate_operand(const InstructionTranslator& translator, std::size_t at, int least, int greatest);

/// The type of a register that holds such elements.
ptx::Type register_type_of(MatrixElement type);
/// The registers that `wmma` has for a fragment. An A or B of halves always has 8, and repeats itself in
/// them.
int wmma_registers(const Fragment& fragment, MatrixRole role);
/// Whether `wmma` has this shape for a matrix of this type.
bool wmma_has(MatrixShape shape, MatrixElement type, MatrixRole role);

/// The types of a product, and what its modifiers change about it.
struct ProductForm {
  /// Takes the modifiers that are not types, and checks that the types go together.
  ProductForm(InstructionTranslator& translator, MatrixElement of_d, MatrixElement of_a, MatrixElement of_b,
              MatrixElement of_c);

  /// For how long the product keeps a tensor core of an H100 busy.
  float cycles(MatrixShape shape) const;

  template <class Product>
  void apply(Product& product) const {
    counts_differences ? product.accumulate_differences() : product.accumulate();
    if (saturates) product.saturate();
  }

  MatrixElement d, a, b, c;
  bool saturates = false;
  bool counts_differences = false;
};

void translate_wmma_access(InstructionTranslator& translator);
void translate_wgmma(InstructionTranslator& translator);

}  // namespace kapbench::explain
