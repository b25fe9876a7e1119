#include <fmt/format.h>

#include <algorithm>

#include "access/expression.hpp"
#include "access/tokens.hpp"
#include "core/text.hpp"

namespace kapbench::access {
namespace {

struct Binary {
  std::string_view symbol;
  Op op;
  int precedence;
};

// clang-format off
constexpr std::array<Binary, 18> binaries{{
    {"||", Op::logical_or, 1}, {"&&", Op::logical_and, 2},
    {"|", Op::bit_or, 3}, {"^", Op::bit_xor, 4}, {"&", Op::bit_and, 5},
    {"==", Op::equal, 6}, {"!=", Op::not_equal, 6},
    {"<", Op::less, 7}, {"<=", Op::less_equal, 7}, {">", Op::greater, 7}, {">=", Op::greater_equal, 7},
    {"<<", Op::shift_left, 8}, {">>", Op::shift_right, 8},
    {"+", Op::add, 9}, {"-", Op::subtract, 9},
    {"*", Op::multiply, 10}, {"/", Op::divide, 10}, {"%", Op::remainder, 10}}};
// clang-format on

/// What a name stands for: a constant, a coordinate, or a coordinate's column or row.
struct Meaning {
  Op op = Op::constant;
  Index value = 0;  ///< the constant, or the width
  std::optional<Op> by_width = {};
};

std::map<std::string, Meaning> names_in(const Scope& scope) {
  if (scope.team_width != 0 && scope.team_size % scope.team_width != 0) {
    throw ExpressionError(
        "team_width", fmt::format("a team of {} threads is not a whole number of rows of {}", scope.team_size,
                                  scope.team_width));
  }
  std::map<std::string, Meaning> names{{"thread", {Op::thread}},
                                       {"team", {Op::team}},
                                       {"step", {Op::step}},
                                       {"team_size", {Op::constant, scope.team_size}},
                                       {"teams", {Op::constant, scope.teams}},
                                       {"steps", {Op::constant, scope.steps}}};
  const auto add_cuda = [&](const std::string& index, const std::string& size, Op op, Index count,
                            Index width) {
    const bool one_row = width == 0 || width >= count;
    names[index + ".x"] = one_row ? Meaning{op} : Meaning{op, width, Op::remainder};
    names[size + ".x"] = {Op::constant, width == 0 ? count : width};
    if (width == 0 && count > 1) return;
    names[index + ".y"] = one_row ? Meaning{} : Meaning{op, width, Op::divide};
    names[size + ".y"] = {Op::constant, one_row ? 1 : divide_up(count, width)};
  };
  add_cuda("threadIdx", "blockDim", Op::thread, scope.team_size, scope.team_width);
  add_cuda("blockIdx", "gridDim", Op::team, scope.teams, scope.grid_width);
  for (const auto& [name, value] : scope.vars) {
    if (!is_identifier(name)) {
      throw ExpressionError(name, fmt::format("'{}' cannot name a variable", printable(name)));
    }
    if (!names.emplace(name, Meaning{Op::constant, value}).second) {
      throw ExpressionError(name, fmt::format("'{}' is a built-in name and cannot be a variable", name));
    }
  }
  return names;
}

}  // namespace

/// Precedence climbing. Its functions return the node that they added last.
class Expression::Parser {
 public:
  Parser(Expression& expression, const Scope& scope)
      : expression_(expression), tokens_(tokenize(expression)), names_(names_in(scope)), seed_(scope.seed) {}

  int whole() {
    const int root = conditional();
    if (peek().kind != Token::Kind::end) expected("an operator");
    return root;
  }

 private:
  const Token& peek() const { return tokens_[next_]; }

  bool accept(std::string_view symbol) {
    if (peek().text != symbol) return false;
    ++next_;
    return true;
  }

  void require(std::string_view symbol) {
    if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
  }

  [[noreturn]] void expected(std::string_view what) const {
    const std::string found =
        peek().kind == Token::Kind::end ? "the end" : "'" + printable(peek().text) + "'";
    expression_.fail(peek().position, fmt::format("expected {}, found {}", what, found));
  }

  int add(Node node) {
    node.axes = node.op == Op::thread ? thread_axis : node.op == Op::team ? team_axis : 0;
    if (node.op == Op::step) node.axes = step_axis;
    for (const int operand : node.operands) {
      if (operand >= 0) node.axes |= expression_.node(operand).axes;
    }
    expression_.nodes_.push_back(node);
    return static_cast<int>(expression_.nodes_.size()) - 1;
  }

  int add(Op op, std::size_t position, int first, int second = -1, int third = -1) {
    return add({op, position, 0, {first, second, third}});
  }

  int nested(int (Parser::*part)()) {
    if (++depth_ > max_expression_nesting) {
      expression_.fail(peek().position,
                       fmt::format("nested deeper than the limit of {} levels", max_expression_nesting));
    }
    const int node = (this->*part)();
    --depth_;
    return node;
  }

  int conditional() {
    const int condition = binary(1);
    const std::size_t position = peek().position;
    if (!accept("?")) return condition;
    const int if_true = nested(&Parser::conditional);
    require(":");
    return add(Op::choose, position, condition, if_true, nested(&Parser::conditional));
  }

  int binary(int least_precedence) {
    int left = unary();
    while (true) {
      const Token token = peek();
      const auto* found = std::find_if(binaries.begin(), binaries.end(),
                                       [&](const Binary& binary) { return binary.symbol == token.text; });
      if (found == binaries.end() || found->precedence < least_precedence) return left;
      if (found->op == Op::bit_xor) refuse_power();
      ++next_;
      left = add(found->op, token.position, left, binary(found->precedence + 1));
    }
  }

  /// Beside `steps: 2^10`, the same in an index would silently mean 8.
  void refuse_power() const {
    const Token& base = tokens_[next_ - 1];
    const Token& exponent = tokens_[next_ + 1];
    const bool is_unspaced = exponent.position == base.position + base.text.size() + 1;
    if (is_unspaced && (base.text == "2" || base.text == "10") && exponent.kind == Token::Kind::number) {
      expression_.fail(peek().position,
                       "'^' is XOR, not a power: use '<<', or put spaces around it if XOR is meant");
    }
  }

  int unary() {
    const Token token = peek();
    if (accept("+")) return nested(&Parser::unary);
    if (accept("-")) return add(Op::negate, token.position, nested(&Parser::unary));
    if (accept("~")) return add(Op::complement, token.position, nested(&Parser::unary));
    if (accept("!")) return add(Op::logical_not, token.position, nested(&Parser::unary));
    if (accept("(")) {
      const int inner = nested(&Parser::conditional);
      require(")");
      return inner;
    }
    if (token.kind != Token::Kind::number && token.kind != Token::Kind::name)
      expected("a number, a name or '('");
    ++next_;
    if (token.kind == Token::Kind::number) return add({Op::constant, token.position, token.value});
    return accept("(") ? call(token) : name(token);
  }

  int call(const Token& function) {
    const std::size_t position = function.position;
    if (function.text == "hash") {
      int hashed = add({Op::constant, position, seed_});
      do {
        hashed = add(Op::hash, position, nested(&Parser::conditional), hashed);
      } while (accept(","));
      require(")");
      return hashed;
    }
    if (function.text != "min" && function.text != "max") {
      expression_.fail(position, fmt::format("unknown function '{}'; {}", printable(function.text),
                                             suggest_name(function.text, {"min", "max", "hash"})));
    }
    const int first = nested(&Parser::conditional);
    require(",");
    const int second = nested(&Parser::conditional);
    require(")");
    return add(function.text == "min" ? Op::min : Op::max, position, first, second);
  }

  int name(const Token& token) {
    const auto found = names_.find(std::string(token.text));
    if (found == names_.end()) expression_.fail(token.position, why_unknown(token.text));
    const Meaning& meaning = found->second;
    const int plain = add({meaning.op, token.position, meaning.value});
    if (!meaning.by_width) return plain;
    return add(*meaning.by_width, token.position, plain, add({Op::constant, token.position, meaning.value}));
  }

  std::string why_unknown(std::string_view name) const {
    if (name == "threadIdx.y" || name == "blockDim.y") {
      return fmt::format("'{}' needs a two-dimensional team: give blockDim.x as team_width (--team-width)",
                         name);
    }
    if (name == "blockIdx.y" || name == "gridDim.y") {
      return fmt::format("'{}' needs a two-dimensional grid: give gridDim.x as grid_width (--grid-width)",
                         name);
    }
    for (const std::string_view type : {"int", "unsigned", "long", "size_t", "int64_t", "static_cast"}) {
      if (name == type) return "leave out the cast: all arithmetic is signed and has 64 bits";
    }
    std::vector<std::string> known;
    known.reserve(names_.size());
    for (const auto& entry : names_) known.push_back(entry.first);
    return fmt::format("unknown name '{}' (your own go in vars, or --var); {}", printable(name),
                       suggest_name(name, known));
  }

  Expression& expression_;
  std::vector<Token> tokens_;
  std::map<std::string, Meaning> names_;
  Index seed_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

Expression::Expression(std::string source, std::string text, const Scope& scope)
    : source_(std::move(source)), text_(std::move(text)) {
  if (text_.size() > max_expression_length) {
    fail(max_expression_length, fmt::format("longer than the limit of {} bytes", max_expression_length));
  }
  root_ = Parser(*this, scope).whole();
}

}  // namespace kapbench::access
