#include "access/magnitude.hpp"

#include <algorithm>
#include <cmath>

namespace kapbench::access {

std::vector<double> magnitudes(const Expression& expression, const Point& extents) {
  constexpr double any = 0x1p63;
  std::vector<double> bounds;
  const auto bound_of = [&](const Node& node) -> double {
    const auto operand = [&](int which) { return bounds[node.operands[which]]; };
    const auto is_literal = [&](int which) {
      return expression.node(node.operands[which]).op == Op::constant &&
             expression.node(node.operands[which]).value >= 0;
    };
    // clang-format off
    switch (node.op) {
      case Op::constant: return std::abs(static_cast<double>(node.value));
      case Op::thread: return static_cast<double>(extents.thread);
      case Op::team: return static_cast<double>(extents.team);
      case Op::step: return static_cast<double>(extents.step);
      case Op::negate: case Op::complement: return operand(0) + 1;
      case Op::add: case Op::subtract: return operand(0) + operand(1);
      case Op::multiply: return operand(0) * operand(1);
      case Op::divide: return is_literal(1) ? operand(0) / std::max(1.0, operand(1)) : operand(0);
      case Op::remainder: return std::min(operand(0), operand(1));
      case Op::shift_left: return operand(0) * std::exp2(std::min(63.0, operand(1)));
      case Op::shift_right: return is_literal(1) ? operand(0) * std::exp2(-operand(1)) + 1 : operand(0);
      case Op::bit_and: return is_literal(1) ? operand(1) : 2 * std::max(operand(0), operand(1));
      case Op::bit_xor: case Op::bit_or: return 2 * std::max(operand(0), operand(1));
      case Op::min: case Op::max: return std::max(operand(0), operand(1));
      case Op::choose: return std::max(operand(1), operand(2));
      case Op::hash: return any;
      default: return 1;
    }
    // clang-format on
  };
  // Operands come before their operators.
  for (int index = 0; index <= expression.root(); ++index) {
    bounds.push_back(std::min(any, bound_of(expression.node(index))));
  }
  return bounds;
}

}  // namespace kapbench::access
