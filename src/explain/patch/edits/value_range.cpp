#include "explain/patch/edits/value_range.hpp"

#include <algorithm>

namespace kapbench::explain::patch {
namespace {

using Range = std::optional<ValueRange>;

Range combined(const Range& left, std::string_view sign, const ValueRange& right) {
  if (sign == "&") return ValueRange{0, right.most};
  if (sign == "%" && right.least > 0)
    return ValueRange{0, std::min(left ? left->most : right.most, right.most - 1)};
  if (!left) return std::nullopt;
  if (sign == "+") return ValueRange{left->least + right.least, left->most + right.most};
  if (sign == "-") return ValueRange{left->least - right.most, left->most - right.least};
  if (sign == "*") return ValueRange{left->least * right.least, left->most * right.most};
  if (sign == "/" && right.least > 0) return ValueRange{left->least / right.most, left->most / right.least};
  if (sign == "<<" && right.most < 31)
    return ValueRange{left->least << right.least, left->most << right.most};
  if (sign == ">>" && right.most < 31)
    return ValueRange{left->least >> right.most, left->most >> right.least};
  return std::nullopt;
}

class RangeFinder {
 public:
  RangeFinder(const KernelSource& source, const Extents& block, const Calls& calls)
      : source_(source), block_(block), calls_(calls) {}

  Range of(const Node* expression) {
    if (expression == nullptr || --steps_left_ < 0) return std::nullopt;
    const Range range = unchecked(uncast(*expression));
    return range && range->least >= 0 && range->most <= INT32_MAX ? range : std::nullopt;
  }

 private:
  Range unchecked(const Node& node) {
    if (const std::optional<Index> value = source_.value_of(node)) return ValueRange{*value, *value};
    if (node.is_name()) return of_variable(node);
    if (node.is("binary_expression")) {
      const Range right = of(node.child("right"));
      return right ? combined(of(node.child("left")), operator_of(node), *right) : std::nullopt;
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (spelling_of(node) == std::string("threadIdx.") + "xyz"[axis])
        return ValueRange{0, block_[axis] - 1};
      if (spelling_of(node) == std::string("blockDim.") + "xyz"[axis])
        return ValueRange{block_[axis], block_[axis]};
    }
    return std::nullopt;
  }

  Range of_variable(const Node& use) {
    const Node* const declared = source_.declaration_of(use);
    if (declared == nullptr) return std::nullopt;
    if (owner_of(*declared).parent->is("template_parameter_list")) return of(argument_for(*declared, calls_));
    const std::optional<Nodes> uses = source_.uses_of(*declared);
    if (!uses) return std::nullopt;
    Nodes changes;
    for (const Node* each : *uses) {
      if (const Node* const change = change_at(*each)) changes.push_back(change);
    }
    if (!changes.empty()) return of_counter(use, *declared, changes);
    return of(owner_of(*declared).is("declaration") ? initial_value_of(*declared)
                                                    : argument_for(*declared, calls_));
  }

  /// The use must be in the body of a loop whose head alone changes the variable.
  Range of_counter(const Node& use, const Node& declared, const Nodes& changes) {
    const auto update = std::ranges::find_if(changes, [&](const Node* change) {
      return change->field == "update" && change->parent->child("body")->contains(use);
    });
    if (update == changes.end()) return std::nullopt;
    const Node& loop = *(*update)->parent;
    const Node* const start = loop.child("initializer");
    if (start == nullptr || std::ranges::any_of(changes, [&](const Node* change) {
          return loop.child("body")->contains(*change);
        }))
      return std::nullopt;
    const Range first =
        of(start->contains(declared)                                              ? initial_value_of(declared)
           : std::ranges::count(changes, start) > 0 && operator_of(*start) == "=" ? start->child("right")
                                                                                  : nullptr);
    const Range step = operator_of(**update) == "++"   ? ValueRange{1, 1}
                       : operator_of(**update) == "+=" ? of((*update)->child("right"))
                                                       : std::nullopt;
    const std::optional<Index> last = last_allowed(loop.child("condition"), use.text());
    if (!first || !step || !last || *last < first->least) return std::nullopt;
    const bool is_regular = first->least == first->most && step->least == step->most && step->least > 0;
    return ValueRange{first->least, is_regular ? *last - (*last - first->least) % step->least : *last};
  }

  /// The most that `counter < B` or `counter + A <= B` lets the counter be.
  std::optional<Index> last_allowed(const Node* condition, const std::string& counter) {
    if (condition == nullptr || (operator_of(*condition) != "<" && operator_of(*condition) != "<="))
      return std::nullopt;
    const Nodes terms = operands_of(*condition->child("left"), "+");
    const Range bound = of(condition->child("right"));
    const Range added = terms.size() == 1   ? ValueRange{0, 0}
                        : terms.size() == 2 ? of(terms[1])
                                            : std::nullopt;
    if (terms[0]->text() != counter || !bound || !added) return std::nullopt;
    return bound->most - added->least - (operator_of(*condition) == "<" ? 1 : 0);
  }

  const KernelSource& source_;
  const Extents& block_;
  const Calls& calls_;
  int steps_left_ = 1000;  ///< definitions may be circular
};

}  // namespace

std::optional<ValueRange> range_of(const Node& expression, const KernelSource& source, const Extents& block,
                                   const Calls& calls) {
  return RangeFinder(source, block, calls).of(&expression);
}

const Node* argument_for(const Node& declared, const Calls& calls) {
  const Node* const parameter = &owner_of(declared);
  for (const auto& [function, call] : calls) {
    const Node* const in_brackets = callee_of(*call).parent->is("template_function")
                                        ? callee_of(*call).parent->child("arguments")
                                        : nullptr;
    for (const auto& [parameters, arguments] :
         {std::pair(parameters_of(*function), arguments_of(*call)),
          std::pair(template_parameters_of(*function),
                    in_brackets != nullptr ? in_brackets->parts() : Nodes{})}) {
      const auto position = std::ranges::find(parameters, parameter) - parameters.begin();
      if (position >= std::min(std::ssize(parameters), std::ssize(arguments))) continue;
      // The parser takes a template's argument for a type if it is one name.
      const Node& argument = *arguments[position];
      return argument.is("type_descriptor") && argument.children.size() == 1 ? argument.children[0]
                                                                             : &argument;
    }
  }
  return nullptr;
}

}  // namespace kapbench::explain::patch
