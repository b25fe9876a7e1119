// `wgmma`: the asynchronous products of a group of four warps. Each warp works out its own 16 rows, at once.
// It is the interpreter that keeps the results and the operands' memory from being used before the wait.

#include "explain/interpreter/tiles/matrix_product.hpp"
#include "explain/interpreter/tiles/matrix_syntax.hpp"
#include "explain/interpreter/tiles/shared_matrix.hpp"

namespace kapbench::explain {
namespace {

/// The op's inputs are its outputs, and then any registers of A. Its controls are B's descriptor, whether to
/// add to the old sums, and any descriptor of A.
struct WarpGroupProduct {
  static constexpr int warps = 4;
  static constexpr int rows_of_warp = 16;

  void operator()(const Op& op, WarpContext& context, LaneMask active) const {
    needs_doubles(form.d) ? multiply<double>(op, context, active) : multiply<float>(op, context, active);
  }

  template <class Number>
  void multiply(const Op& op, WarpContext& context, LaneMask active) const {
    LaneValues* const rows = context.registers();
    const int lane = first_lane(active);
    MatrixProduct<Number>& product = MatrixProduct<Number>::with_shape(shape);
    std::optional<SharedMatrix::LinePoisons> poisons_of_a;
    if (op.inputs.size() > op.outputs.size()) {
      a.unpack(rows, &op.inputs[op.outputs.size()], product.a.data());
      poisons_of_a = poisons_in_registers(op, context);
    } else {
      const int first_row = context.warp_number() % warps * rows_of_warp;
      const SharedMatrix in_memory{rows[op.controls[2]][lane], form.a, transposes_a, first_row, rows_of_warp};
      poisons_of_a = in_memory.read(context, lane, product.a.data());
      if (!transposes_a) product.order_a_by_columns();
    }
    if (negates)
      std::transform(product.a.data(), product.a.data() + a.size(), product.a.data(), std::negate());

    const SharedMatrix b{rows[op.controls[0]][lane], form.b, transposes_b, 0, shape.n};
    const std::optional<SharedMatrix::LinePoisons> poisons_of_b = b.read(context, lane, product.b.data());
    product.is_b_by_lines = !transposes_b;

    if ((rows[op.controls[1]][lane] & 1U) != 0) {
      d.unpack(rows, op.inputs.data(), product.sums.data());
    } else {
      std::fill_n(product.sums.begin(), d.size(), 0);
      context.clear_poison(op.outputs, active);
    }
    form.apply(product);
    d.pack(product.sums.data(), rows, op.outputs.data(), active);
    if (poisons_of_a || poisons_of_b)
      poison(op, context, poisons_of_a.value_or(SharedMatrix::LinePoisons{}),
             poisons_of_b.value_or(SharedMatrix::LinePoisons{}));
  }

  std::optional<SharedMatrix::LinePoisons> poisons_in_registers(const Op& op,
                                                                const WarpContext& context) const {
    std::optional<SharedMatrix::LinePoisons> poisons;
    for (int at = 0; at < a.registers(); ++at) {
      const auto [lanes, cause] = context.poison_of(op.inputs[op.outputs.size() + at]);
      if (lanes != 0 && !poisons) poisons.emplace();
      for (LaneMask left = lanes; left != 0; left &= left - 1)
        (*poisons)[a.place(first_lane(left), at * a.run) % rows_of_warp] = cause;
    }
    return poisons;
  }

  void poison(const Op& op, WarpContext& context, const SharedMatrix::LinePoisons& of_rows,
              const SharedMatrix::LinePoisons& of_columns) const {
    for (int element = 0; element < d.elements(); ++element) {
      for (int lane = 0; lane < warp_size; ++lane) {
        const int place = d.place(lane, element);
        const PoisonCause cause = std::max(of_rows[place % rows_of_warp], of_columns[place / rows_of_warp]);
        if (cause != 0)
          context.poison(op.outputs[element / elements_per_register(d.type)], lane_bit(lane), cause);
      }
    }
  }

  ProductForm form;
  MatrixShape shape;  ///< of one warp's part
  Fragment a = Fragment::of(MatrixRole::a, shape, form.a);
  Fragment d = Fragment::of(MatrixRole::accumulator, shape, form.d);
  bool negates = false;
  bool transposes_a = false;
  bool transposes_b = false;
};

void translate_wgmma_product(InstructionTranslator& translator, Op op) {
  const MatrixShape shape = take_matrix_shape(translator);
  const std::vector<MatrixElement> types = take_matrix_elements(translator);
  if (types.size() != 3) throw NotUnderstood{};
  const ProductForm form(translator, types[0], types[1], types[2], types[0]);
  if (shape.m != WarpGroupProduct::warps * WarpGroupProduct::rows_of_warp || shape.n % 8 != 0 ||
      shape.k * bits_of(form.a) != 8 * SharedMatrix::line_bytes || form.a == MatrixElement::f64)
    throw NotUnderstood{};
  WarpGroupProduct product{form, {WarpGroupProduct::rows_of_warp, shape.n, shape.k}};

  bind_outputs(translator, 0, product.d.registers(), op);
  op.inputs = op.outputs;
  op.controls = {translator.in(2), translator.in(3, {ptx::Type::Kind::predicate, 1})};
  const bool has_a_in_registers = translator.parts(1).size() > 1;
  if (has_a_in_registers) {
    bind_inputs(translator, 1, product.a.registers(), form.a, op);
  } else {
    op.controls.push_back(translator.in(1));
  }
  std::size_t next = 4;
  if (!is_whole_number(form.a)) {
    const int sign =
        immediate_operand(translator, next, -1, 1) * immediate_operand(translator, next + 1, -1, 1);
    if (sign == 0) throw NotUnderstood{};
    product.negates = sign < 0;
    next += 2;
  }
  if (bits_of(form.a) == 16) {
    if (!has_a_in_registers) product.transposes_a = immediate_operand(translator, next++, 0, 1) != 0;
    product.transposes_b = immediate_operand(translator, next++, 0, 1) != 0;
  }
  if (translator.operands() != next) throw NotUnderstood{};

  op.kind = Op::Kind::load;
  op.space = ptx::Space::shared;
  op.type = register_type_of(form.d);
  op.may_mask = true;
  op.tensor_cycles = form.cycles(product.shape);
  op.perform = std::move(product);
  translator.emit(std::move(op));
}

/// A product ends for its four warps together, and CUTLASS has one thread free the operands after its own
/// wait. So the warps also meet at a barrier. That orders their other accesses too, among which a race may be
/// missed.
void translate_wgmma_wait(InstructionTranslator& translator, Op op) {
  op.kind = Op::Kind::wait_for_copies;
  op.target = immediate_operand(translator, 0, 0, 1024);
  translator.emit(std::move(op));
  SymbolTable& symbols = translator.symbols();
  translator.emit(
      {.kind = Op::Kind::barrier,
       .controls = {symbols.constant(0), symbols.constant(Bits{WarpGroupProduct::warps} * warp_size)},
       .completion = Completion::matrix_group});
}

}  // namespace

void translate_wgmma(InstructionTranslator& translator) {
  Op op{.members = translator.symbols().constant(all_lanes),
        .completion = Completion::matrix_group,
        .is_aligned = true};
  if (translator.take("mma_async")) return translate_wgmma_product(translator, std::move(op));
  if (translator.take("wait_group")) return translate_wgmma_wait(translator, std::move(op));
  if (translator.take("commit_group")) {
    op.kind = Op::Kind::commit_copies;
  } else if (translator.take("fence")) {
    op.completion = Completion::at_once;
    op.run = [](const Op& /*op*/, LaneValues* /*registers*/, LaneMask /*active*/) {};
  } else {
    throw NotUnderstood{};
  }
  translator.emit(std::move(op));
}

}  // namespace kapbench::explain
