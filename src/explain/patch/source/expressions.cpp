#include "explain/patch/source/expressions.hpp"

#include <algorithm>
#include <cctype>

namespace kapbench::explain::patch {
namespace {

/// Higher binds more tightly.
int precedence_of(std::string_view sign) {
  if (sign == "*" || sign == "/" || sign == "%") return 3;
  if (sign == "+" || sign == "-") return 2;
  return sign == "<<" || sign == ">>" ? 1 : 0;
}

/// What the last "name" field leads to, as in `ns::f<4>`.
const Node& last_name_in(const Node& node) {
  const Node* const name = node.child("name");
  return name != nullptr ? last_name_in(*name) : node;
}

}  // namespace

const Node& bare(const Node& expression) {
  const Nodes parts = expression.parts();
  return expression.is("parenthesized_expression") && parts.size() == 1 ? bare(*parts[0]) : expression;
}

const Node& uncast(const Node& expression) {
  const Node& inner = bare(expression);
  const Node* const type = cast_type_of(inner);
  if (type == nullptr || type->child("declarator") != nullptr) return inner;
  const Nodes operands = inner.is("cast_expression") ? Nodes{inner.child("value")} : arguments_of(inner);
  return operands.size() == 1 ? uncast(*operands[0]) : inner;
}

const Node& with_parentheses(const Node& expression) {
  return expression.parent->is("parenthesized_expression") ? with_parentheses(*expression.parent)
                                                           : expression;
}

std::string_view operator_of(const Node& expression) {
  const Node* const sign = expression.child("operator");
  return sign != nullptr ? sign->type : "";
}

Nodes operands_of(const Node& expression, std::string_view sign) {
  const Node& inner = uncast(expression);
  if (!inner.is("binary_expression") || operator_of(inner) != sign) return {&inner};
  Nodes operands = operands_of(*inner.child("left"), sign);
  std::ranges::copy(operands_of(*inner.child("right"), sign), std::back_inserter(operands));
  return operands;
}

std::string spelling_of(const Node& expression) {
  std::string text = expression.text();
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return text;
}

std::string operand_text(const Node& expression, std::string_view sign) {
  // Compilers warn of a sum within a bitwise operation, though it needs no parentheses.
  const bool is_tight =
      expression.is("binary_expression")
          ? precedence_of(sign) >= 2 && precedence_of(operator_of(expression)) >= precedence_of(sign)
          : !expression.is("conditional_expression") && !expression.is("assignment_expression") &&
                !expression.is("comma_expression");
  return is_tight ? expression.text() : "(" + expression.text() + ")";
}

bool is_repeatable(const Node& expression) {
  return std::ranges::none_of(expression.subtree(), [](const Node* node) {
    return node->is("assignment_expression") || node->is("update_expression") ||
           (node->is("call_expression") && cast_type_of(*node) == nullptr);
  });
}

const Node* index_of(const Node& subscript) {
  const Node* const list = subscript.child("indices");
  return list != nullptr && list->parts().size() == 1 ? list->parts()[0] : nullptr;
}

const Node* call_taking(const Node& expression) {
  const Node& list = *expression.parent;
  return list.is("argument_list") && list.parent->is("call_expression") ? list.parent : nullptr;
}

Nodes arguments_of(const Node& call) {
  const Node* const list = call.child("arguments");
  return list != nullptr ? list->parts() : Nodes{};
}

const Node& callee_of(const Node& call) { return last_name_in(*call.child("function")); }

const Node* cast_type_of(const Node& expression) {
  if (expression.is("cast_expression")) return expression.child("type");
  if (!expression.is("call_expression")) return nullptr;
  const Node& function = *expression.child("function");
  if (function.is("primitive_type")) return &function;
  const std::string name = callee_of(expression).text();
  const bool is_cast = name == "reinterpret_cast" || name == "static_cast" || name == "const_cast";
  return is_cast && function.is("template_function")
             ? function.child("arguments")->child_of_type("type_descriptor")
             : nullptr;
}

const Node* declared_name(const Node& declarator) {
  if (declarator.is_name()) return &declarator;
  if (const Node* const inner = declarator.child("declarator")) return declared_name(*inner);
  if (const Node* const name = declarator.child("name")) return declared_name(*name);
  const Nodes parts = declarator.parts();
  const bool wraps = declarator.is("reference_declarator") || declarator.is("parenthesized_declarator") ||
                     declarator.is("type_parameter_declaration");
  return wraps && !parts.empty() ? declared_name(*parts.back()) : nullptr;
}

const Node& owner_of(const Node& name) {
  const Node& parent = *name.parent;
  const bool is_part = parent.type.ends_with("_declarator") || parent.is("qualified_identifier") ||
                       parent.is("template_function");
  return is_part ? owner_of(parent) : parent;
}

const Node* initial_value_of(const Node& name) {
  return name.parent->is("init_declarator") ? name.parent->child("value") : nullptr;
}

bool has_specifier(const Node& declaration, std::string_view word) {
  return std::ranges::any_of(declaration.children, [&](const Node* child) {
    return child->end - child->begin == word.size() && child->text() == word;
  });
}

Nodes parameters_of(const Node& function) {
  const Node* declarator = function.child("declarator");
  while (declarator != nullptr && !declarator->is("function_declarator"))
    declarator = declarator->child("declarator");
  return declarator != nullptr ? declarator->child("parameters")->parts() : Nodes{};
}

Nodes template_parameters_of(const Node& function) {
  return function.parent->is("template_declaration") ? function.parent->child("parameters")->parts()
                                                     : Nodes{};
}

const Node* change_at(const Node& use) {
  const Node& whole = with_parentheses(use);
  const Node& parent = *whole.parent;
  const bool changes = parent.is("update_expression") ||
                       (parent.is("assignment_expression") && whole.field == "left") ||
                       (parent.is("pointer_expression") && operator_of(parent) == "&");
  return changes ? &parent : nullptr;
}

}  // namespace kapbench::explain::patch
