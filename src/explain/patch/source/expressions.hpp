#pragma once

// The shapes of C++'s expressions and declarations, which one node shows without any look-up of names.

#include "explain/patch/source/syntax.hpp"

namespace kapbench::explain::patch {

/// The expression within any parentheses.
const Node& bare(const Node& expression);
/// The same, and within any casts to a type that is no pointer or reference.
const Node& uncast(const Node& expression);
/// The expression with the parentheses around it.
const Node& with_parentheses(const Node& expression);

/// Empty for a node that has none.
std::string_view operator_of(const Node& expression);
/// The terms of a sum for "+", or the factors of a product for "*", each uncast. Any other is its only one.
Nodes operands_of(const Node& expression, std::string_view sign);
/// The text without white space, by which expressions are compared.
std::string spelling_of(const Node& expression);
/// The text, in parentheses unless it binds at least as tightly as the binary operator `sign` needs.
std::string operand_text(const Node& expression, std::string_view sign);
/// Whether it may be written twice: it changes nothing and calls nothing.
bool is_repeatable(const Node& expression);

/// The one index of a subscript, or null.
const Node* index_of(const Node& subscript);
/// The call that has the expression as an argument, or null.
const Node* call_taking(const Node& expression);
Nodes arguments_of(const Node& call);
/// The node of the called function's own name, without namespaces and template arguments.
const Node& callee_of(const Node& call);
/// The type that a cast of either syntax gives. Null for any other expression.
const Node* cast_type_of(const Node& expression);

/// The name in a declarator, parameter or function. Null if it has none.
const Node* declared_name(const Node& declarator);
/// The declaration, parameter or function that a declared name belongs to.
const Node& owner_of(const Node& name);
/// What a declared name is initialised with, or null.
const Node* initial_value_of(const Node& name);
/// Whether a declaration has such a keyword or qualifier of its own.
bool has_specifier(const Node& declaration, std::string_view word);
/// These two take a function's definition or prototype.
Nodes parameters_of(const Node& function);
Nodes template_parameters_of(const Node& function);

/// The assignment or increment that changes this use of a variable, or what takes its address. Else null.
const Node* change_at(const Node& use);

}  // namespace kapbench::explain::patch
