#include "access/split.hpp"

#include <bit>
#include <utility>

#include "access/magnitude.hpp"

namespace kapbench::access {
namespace {

class Splitter {
 public:
  Splitter(const Expression& expression, const Scope& scope)
      : expression_(expression), extents_(scope.extents()), magnitudes_(magnitudes(expression, extents_)) {
    for (int axis = 0; axis < axis_count; ++axis) {
      if (extents_[axis] > 1) varying_ |= axis_bit(axis);
    }
  }

  Sum sum_of(int index) const {
    try {
      // A known sum has exact bounds. Parts stay beside an unknown only where the two cannot overflow
      // together.
      std::optional<Sum> sum = by_rules(index);
      if (sum && (sum->is_known() || magnitudes_[index] < 0x1p62)) return std::move(*sum);
    } catch (const ExpressionError&) {
      // The point at fault may be idle, or behind a condition. Direct evaluation will tell.
      return tangled(index);
    } catch (const std::overflow_error&) {
      return tangled(index);
    }
    return tangled(index);
  }

 private:
  Axes axes_of(int index) const { return expression_.node(index).axes & varying_; }

  Sum constant(Index value) const { return {extents_, value}; }

  Sum tangled(int index) const {
    Sum sum = constant(0);
    sum.tangled = axes_of(index) != 0 ? axes_of(index) : thread_axis;
    return sum;
  }

  bool is_linear(const Node& node) const {
    // clang-format off
    switch (node.op) {
      case Op::add: case Op::subtract: case Op::negate: case Op::complement: return true;
      case Op::multiply: return axes_of(node.operands[0]) == 0 || axes_of(node.operands[1]) == 0;
      case Op::shift_left: return axes_of(node.operands[1]) == 0;
      default: return false;
    }
    // clang-format on
  }

  std::optional<Sum> by_rules(int index) const {
    const Node& node = expression_.node(index);
    const Axes axes = axes_of(index);
    if (axes == 0) return constant(expression_.evaluate(index, {}));
    if (std::has_single_bit(axes) && !is_linear(node)) {
      const int axis = std::countr_zero(axes);
      if (node.operands[0] < 0) return coordinate(axis);
      if (extents_[axis] <= max_series_values) return tabulated(index, axis);
    }
    const Sum left = sum_of(node.operands[0]);
    if (node.op == Op::negate) return left.times(-1);
    if (node.op == Op::complement) return constant(-1).plus(left, -1);
    if (node.op == Op::choose || node.op == Op::logical_not) {
      if (!left.is_constant()) return std::nullopt;
      if (node.op == Op::logical_not) return constant(left.constant == 0);
      return sum_of(node.operands[left.constant != 0 ? 1 : 2]);
    }
    const Sum right = sum_of(node.operands[1]);
    if (left.is_constant() && right.is_constant()) return constant(expression_.evaluate(index, {}));
    return combined(node.op, left, right);
  }

  Sum coordinate(int axis) const {
    Sum sum = constant(0);
    sum.parts[axis] = Series(extents_[axis], 1);
    return sum;
  }

  Sum tabulated(int index, int axis) const {
    std::vector<Index> values(extents_[axis]);
    for (Point point; point[axis] < extents_[axis]; ++point[axis]) {
      values[point[axis]] = expression_.evaluate(index, point);
    }
    Sum sum = constant(values[0]);
    sum.parts[axis] = Series(std::move(values));
    return sum;
  }

  std::optional<Sum> combined(Op op, const Sum& left, const Sum& right) const {
    if ((op == Op::multiply || op == Op::bit_and) && left.is_constant()) {
      return with_constant(op, right, left.constant);
    }
    switch (op) {
      case Op::add:
        return left.plus(right);
      case Op::subtract:
        return left.plus(right, -1);
      case Op::bit_or:
      case Op::bit_xor:
        if ((left.possible_bits() & right.possible_bits()) != 0) return std::nullopt;
        return left.plus(right);
      case Op::less:
      case Op::less_equal:
      case Op::greater:
      case Op::greater_equal:
      case Op::min:
      case Op::max:
        return by_bounds(op, left, right);
      default:
        return right.is_constant() ? with_constant(op, left, right.constant) : std::nullopt;
    }
  }

  static std::optional<Sum> with_constant(Op op, const Sum& sum, Index value) {
    if (op == Op::multiply) return sum.times(value);
    if (op == Op::bit_and) return sum.masked_by(value);
    if ((op == Op::shift_left || op == Op::shift_right) && value >= 0 && value < 63) {
      return op == Op::shift_left ? sum.times(Index{1} << value) : sum.divided_by(Index{1} << value);
    }
    // C rounds towards zero, which is down only for values that are not negative.
    if ((op != Op::divide && op != Op::remainder) || value <= 0 || sum.least() < 0) return std::nullopt;
    std::optional<Sum> quotient = sum.divided_by(value);
    if (quotient && op == Op::remainder) return sum.plus(*quotient, -value);
    return quotient;
  }

  /// A bounds check or a clamp that comes out the same way everywhere.
  std::optional<Sum> by_bounds(Op op, const Sum& left, const Sum& right) const {
    const Sum difference = left.plus(right, -1);
    if (!difference.is_known()) return std::nullopt;
    const Index least = difference.least();
    const Index greatest = difference.greatest();
    if (op == Op::min || op == Op::max) {
      if (least < 0 && greatest > 0) return std::nullopt;
      return (greatest <= 0) == (op == Op::min) ? left : right;
    }
    const Index limit = op == Op::less || op == Op::greater_equal ? 0 : 1;
    if (least < limit && greatest >= limit) return std::nullopt;
    return constant((greatest < limit) == (op == Op::less || op == Op::less_equal));
  }

  const Expression& expression_;
  Point extents_;
  std::vector<double> magnitudes_;
  Axes varying_ = 0;
};

}  // namespace

Sum split(const Expression& expression, const Scope& scope) {
  return Splitter(expression, scope).sum_of(expression.root());
}

}  // namespace kapbench::access
