// The tensor cores' products of matrices in registers: `mma`, `mma.sp` and `wmma.mma`. And `movmatrix`.

#include "explain/interpreter/tiles/matrix_product.hpp"
#include "explain/interpreter/tiles/matrix_syntax.hpp"

namespace kapbench::explain {
namespace {

/// The op's inputs are the registers of A, B and C, and then the metadata of a sparse A.
struct RegisterProduct {
  RegisterProduct(const ProductForm& of_form, MatrixShape of_shape, bool is_sparse = false)
      : form(of_form),
        shape(of_shape),
        a(Fragment::of(MatrixRole::a, {shape.m, shape.n, is_sparse ? shape.k / 2 : shape.k}, form.a)),
        b(Fragment::of(MatrixRole::b, shape, form.b)),
        c(Fragment::of(MatrixRole::accumulator, shape, form.c)),
        d(Fragment::of(MatrixRole::accumulator, shape, form.d)) {}

  void operator()(const Op& op, LaneValues* rows, LaneMask active) const {
    needs_doubles(form.d) ? multiply<double>(op, rows, active) : multiply<float>(op, rows, active);
  }

  template <class Number>
  void multiply(const Op& op, LaneValues* rows, LaneMask active) const {
    MatrixProduct<Number>& product = MatrixProduct<Number>::with_shape(shape);
    const Register* const names = op.inputs.data();
    a.unpack(rows, names, product.a.data());
    b.unpack(rows, names + a.registers(), product.b.data());
    c.unpack(rows, names + a.registers() + b.registers(), product.sums.data());
    if (a.length < shape.k) spread(product.a, rows[op.inputs.back()]);
    form.apply(product);
    d.pack(product.sums.data(), rows, op.outputs.data(), active);
  }

  /// Moves the elements of a sparse A to their columns. The metadata has 2 bits for each unit of a row, which
  /// say where among 4 it lies. A unit is 16 bits of elements that have at least as many, or else a byte.
  template <class Number>
  void spread(std::vector<Number>& matrix, const LaneValues& metadata) const {
    const int bits = bits_of(a.type);
    const int unit_bits = std::clamp(bits, 8, 16);
    const std::vector<Number> kept(matrix.begin(), matrix.begin() + a.size());
    std::fill_n(matrix.begin(), shape.m * shape.k, 0);
    for (int at = 0; at < a.size(); ++at) {
      const int row = at % a.lines;
      const int bit = at / a.lines * bits;
      const int unit = bit / unit_bits;
      // A lane has 8 wide units for each of its two rows, or 16 bytes for one of them.
      const int holder = unit_bits == 16 ? unit / 8 : unit / 16 * 2 + row / 8;
      const int field = unit_bits == 16 ? unit % 8 + row / 8 * 8 : unit % 16;
      const Bits word = metadata[row % 8 * 4 + selector * metadata_lanes() + holder];
      const int place = unit / 2 * 4 + static_cast<int>(word >> 2 * field & 3U);
      matrix[(place * unit_bits + bit % unit_bits) / bits * a.lines + row] = kept[at];
    }
  }

  /// How many of each 4 lanes give metadata. `selector` says which.
  int metadata_lanes() const { return bits_of(a.type) >= 16 ? a.registers() / 2 : a.registers(); }

  ProductForm form;
  MatrixShape shape;
  Fragment a, b, c, d;
  int selector = 0;
};

Op warp_wide_op(InstructionTranslator& translator, ptx::Type result) {
  return {.members = translator.symbols().constant(all_lanes),
          .type = result,
          .is_aligned = true,
          .may_mask = true};
}

/// The op, with its operands D, A, B and C.
Op op_of_product(InstructionTranslator& translator, const RegisterProduct& product) {
  Op op = warp_wide_op(translator, register_type_of(product.form.d));
  op.tensor_cycles = product.form.cycles({product.shape.m, product.shape.n, product.a.length});
  const auto bind = [&](std::size_t at, const Fragment& fragment, MatrixRole role) {
    const std::size_t end = op.inputs.size() + fragment.registers();
    const int count = translator.is("wmma") ? wmma_registers(fragment, role) : fragment.registers();
    bind_inputs(translator, at, count, fragment.type, op);
    op.inputs.resize(end);  // the hardware ignores the repetitions
  };
  bind(1, product.a, MatrixRole::a);
  bind(2, product.b, MatrixRole::b);
  bind(3, product.c, MatrixRole::accumulator);
  bind_outputs(translator, 0, product.d.registers(), op);
  return op;
}

/// Whether `mma` has this shape, in which `k` counts the elements that a row of A keeps.
bool mma_has(MatrixShape shape, MatrixElement type) {
  const int blocks = shape.k / (4 * elements_per_register(type));
  if (shape.n != 8 || blocks * 4 * elements_per_register(type) != shape.k) return false;
  if (shape.m == 8) return blocks == 1 && needs_doubles(type);
  return shape.m == 16 && (blocks == 1 || blocks == 2 || (blocks == 4 && type == MatrixElement::f64));
}

void mma_of_quad_pairs(InstructionTranslator& translator, const ProductForm& form, bool is_a_across,
                       bool is_b_across) {
  RegisterProduct product(form, {32, 32, 4});
  product.a = Fragment::of_quad_pairs(MatrixRole::a, form.a, is_a_across);
  product.b = Fragment::of_quad_pairs(MatrixRole::b, form.b, is_b_across);
  product.c = Fragment::of_quad_pairs(MatrixRole::accumulator, form.c, false);
  product.d = Fragment::of_quad_pairs(MatrixRole::accumulator, form.d, false);
  Op op = op_of_product(translator, product);
  op.tensor_cycles = form.cycles({32, 8, 4});
  op.run = std::move(product);
  translator.emit(std::move(op));
}

void translate_mma(InstructionTranslator& translator) {
  const bool is_sparse = !translator.take_any({"sp", "sp::ordered_metadata"}).empty();
  const MatrixShape shape = take_matrix_shape(translator);
  const bool is_a_across = take_is_by_columns(translator);
  const bool is_b_across = !take_is_by_columns(translator);
  const std::vector<MatrixElement> types = take_matrix_elements(translator);
  if (types.size() != 4 || translator.operands() != (is_sparse ? 6U : 4U)) throw NotUnderstood{};
  const ProductForm form(translator, types[0], types[1], types[2], types[3]);
  if (shape == MatrixShape{8, 8, 4} && form.a == MatrixElement::f16 && !is_sparse)
    return mma_of_quad_pairs(translator, form, is_a_across, is_b_across);
  if (is_a_across || is_b_across || !mma_has({shape.m, shape.n, is_sparse ? shape.k / 2 : shape.k}, form.a))
    throw NotUnderstood{};

  RegisterProduct product(form, shape, is_sparse);
  Op op = op_of_product(translator, product);
  if (is_sparse) {
    if (shape.m != 16 || shape.k % 2 != 0 || form.a == MatrixElement::f64 || form.a == MatrixElement::b1)
      throw NotUnderstood{};
    op.inputs.push_back(translator.in(4));
    product.selector = immediate_operand(translator, 5, 0, 4 / product.metadata_lanes() - 1);
  }
  op.run = std::move(product);
  translator.emit(std::move(op));
}

void translate_wmma_product(InstructionTranslator& translator) {
  const MatrixShape shape = take_matrix_shape(translator);
  // From sm_80 on, a fragment is the same whichever way its matrix lay in memory.
  translator.take_all_that_start({"row", "col"});
  std::vector<MatrixElement> types = take_matrix_elements(translator);
  if (types.size() == 2) types.insert(types.begin() + 1, 2, MatrixElement::f16);
  if (types.size() != 4 || !wmma_has(shape, types[1], MatrixRole::a) || translator.operands() != 4)
    throw NotUnderstood{};
  RegisterProduct product(ProductForm(translator, types[0], types[1], types[2], types[3]), shape);
  Op op = op_of_product(translator, product);
  op.run = std::move(product);
  translator.emit(std::move(op));
}

void transpose_halves(const Op& op, LaneValues* rows, LaneMask active) {
  const LaneValues from = rows[op.inputs[0]];
  const auto half_at = [&](int row, int column) {
    return from[row * 4 + column / 2] >> column % 2 * 16 & 0xffffU;
  };
  each_lane(active, [&](int lane) {
    rows[op.outputs[0]][lane] = half_at(lane % 4 * 2, lane / 4) | half_at(lane % 4 * 2 + 1, lane / 4) << 16U;
  });
}

void translate_movmatrix(InstructionTranslator& translator) {
  if (!translator.take("m8n8") || !translator.take("trans") || !translator.take("b16")) throw NotUnderstood{};
  Op op = warp_wide_op(translator, {ptx::Type::Kind::bits, 4});
  op.outputs = {translator.out()};
  op.inputs = translator.sources(1);
  op.run = transpose_halves;
  translator.emit(std::move(op));
}

}  // namespace

bool translate_matrices(InstructionTranslator& translator) {
  if (!translator.is("mma") && !translator.is("wmma") && !translator.is("wgmma") &&
      !translator.is("movmatrix"))
    return false;
  translator.take("sync");
  translator.take("aligned");
  if (translator.is("mma")) {
    translate_mma(translator);
  } else if (translator.is("wmma")) {
    translator.take("mma") ? translate_wmma_product(translator) : translate_wmma_access(translator);
  } else if (translator.is("wgmma")) {
    translate_wgmma(translator);
  } else {
    translate_movmatrix(translator);
  }
  return true;
}

}  // namespace kapbench::explain
