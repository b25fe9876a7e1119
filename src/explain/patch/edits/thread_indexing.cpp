#include "explain/patch/edits/thread_indexing.hpp"

#include <algorithm>

#include "core/lists.hpp"

namespace kapbench::explain::patch {
namespace {

using Spellings = std::multiset<std::string>;

constexpr std::array builtins{"threadIdx", "blockIdx", "blockDim", "gridDim"};

Spellings factors_of(const Node& product) {
  Spellings factors;
  for (const Node* factor : operands_of(product, "*")) factors.insert(spelling_of(*factor));
  return factors;
}

bool is_thread_count(const Node& expression, char axis) {
  return factors_of(expression) == Spellings{std::string("blockDim.") + axis, std::string("gridDim.") + axis};
}

/// The two terms of a sum that make up the global index, or none.
Nodes global_index_in(const Node& sum, char axis) {
  Nodes thread = operands_of(sum, "+");
  Nodes block = thread;
  std::erase_if(thread,
                [&](const Node* term) { return spelling_of(*term) != std::string("threadIdx.") + axis; });
  std::erase_if(block, [&](const Node* term) {
    return factors_of(*term) != Spellings{std::string("blockDim.") + axis, std::string("blockIdx.") + axis};
  });
  return thread.size() == 1 && block.size() == 1 ? Nodes{thread[0], block[0]} : Nodes{};
}

/// The expression, or the value of the variable that it names if that is used nowhere else.
const Node& defined_as(const Node& expression, const KernelSource& source) {
  const Node& node = uncast(expression);
  const Node* const declared = node.is_name() ? source.declaration_of(node) : nullptr;
  const Node* const value = declared != nullptr ? initial_value_of(*declared) : nullptr;
  return value != nullptr && source.uses_of(*declared).value_or(Nodes{}).size() == 1 ? *value : node;
}

/// Whether a statement may change a variable that is declared outside it.
bool changes_outer_variables(const Node& statement, const KernelSource& source) {
  return std::ranges::any_of(statement.subtree(), [&](const Node* node) {
    if (node->is("return_statement") || node->is("break_statement") || node->is("goto_statement"))
      return true;
    const Node* const declared = node->is("identifier") ? source.declaration_of(*node) : nullptr;
    if (declared == nullptr || statement.contains(*declared) ||
        declared->enclosing("function_definition") == nullptr)
      return false;
    if (declared->parent->is("pointer_declarator")) return change_at(*node) != nullptr;
    const Node& owner = owner_of(*declared);
    if (has_specifier(owner, "const") || has_specifier(owner, "constexpr")) return false;
    // A member or an element may be assigned to, and a function of the user's may take a reference.
    const Node* const call = call_taking(with_parentheses(*node));
    return change_at(*node) != nullptr ||
           (node->field == "argument" && !node->parent->is("unary_expression")) ||
           (call != nullptr && source.names(callee_of(*call).text()).size() > 1 &&
            (source.function_called_by(*call) != nullptr ||
             !source.macros_named(callee_of(*call).text()).empty()));
  });
}

}  // namespace

std::optional<Nodes> uses_of_builtin(const KernelSource& source, const std::string& variable) {
  if (source.is_hidden_in_macro(variable, source.body())) return std::nullopt;
  const Nodes names = source.body().names(variable);
  if (!std::ranges::all_of(names, [](const Node* name) { return name->parent->is("field_expression"); }))
    return std::nullopt;
  return transformed(names, &Node::parent);
}

bool uses_only_global_index(const KernelSource& source, char axis) {
  Nodes allowed;
  for (const Node* expression : source.body().all("binary_expression")) {
    if (is_thread_count(*expression, axis)) allowed.push_back(expression);
    std::ranges::copy(global_index_in(*expression, axis), std::back_inserter(allowed));
  }
  return !allowed.empty() && std::ranges::all_of(builtins, [&](const char* variable) {
    const std::optional<Nodes> uses = uses_of_builtin(source, variable);
    return uses && std::ranges::all_of(*uses, [&](const Node* use) {
             return use->text().back() != axis ||
                    std::ranges::any_of(allowed, [&](const Node* each) { return each->contains(*use); });
           });
  });
}

bool is_grid_stride_loop(const KernelSource& source) {
  const Nodes statements = source.body().parts();
  if (statements.empty() || !statements.back()->is("for_statement")) return false;
  const auto is_preparation = [](const Node* each) {
    return each->is("declaration") || each->is("preproc_call");
  };
  const Node& loop = *statements.back();
  const Node* const start = loop.child("initializer");
  const Node* const counter = start != nullptr ? declared_name(*start) : nullptr;
  const Node* const condition = loop.child("condition");
  const Node* const update = loop.child("update");
  if (!std::all_of(statements.begin(), statements.end() - 1, is_preparation) || counter == nullptr ||
      initial_value_of(*counter) == nullptr || condition == nullptr || update == nullptr ||
      operator_of(*update) != "+=" || update->child("left")->text() != counter->text() ||
      operator_of(*condition) != "<" || condition->child("left")->text() != counter->text())
    return false;
  const Node& first = defined_as(*initial_value_of(*counter), source);
  const auto count = [&](const char* variable) {
    return uses_of_builtin(source, variable).value_or(Nodes{}).size();
  };
  return operands_of(first, "+").size() == 2 && !global_index_in(first, 'x').empty() &&
         is_thread_count(defined_as(*update->child("right"), source), 'x') && count("threadIdx") == 1 &&
         count("blockIdx") == 1 && count("blockDim") == 2 && count("gridDim") == 1 &&
         !changes_outer_variables(*loop.child("body"), source);
}

}  // namespace kapbench::explain::patch
