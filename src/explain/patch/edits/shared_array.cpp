#include "explain/patch/edits/shared_array.hpp"

#include <algorithm>

namespace kapbench::explain::patch {
namespace {

/// Macros and functions are followed through so many others.
constexpr int deepest_use = 8;

/// How far beyond an element the code around it may reach, the least first.
enum class Reach { element, vector, anywhere };

std::size_t position_among(const Nodes& nodes, const Node& node) {
  return std::ranges::find(nodes, &node) - nodes.begin();
}

bool is_reference(const Node& declarator) {
  return std::ranges::any_of(declarator.subtree(),
                             [](const Node* node) { return node->type.ends_with("reference_declarator"); });
}

class UseFinder {
 public:
  UseFinder(const KernelSource& source, SharedArray& array) : source_(source), array_(array) {}

  /// Takes the array's name, or that of a parameter that it is passed as.
  bool follow(const Node& declared) {
    const std::optional<Nodes> uses = source_.uses_of(declared);
    return uses && std::ranges::all_of(*uses, [&](const Node* use) { return add(*use); });
  }

 private:
  bool add(const Node& use) {
    Nodes indices;
    const Node* element = &use;
    while (indices.size() < array_.extents.size()) {
      element = &with_parentheses(*element);
      if (!element->parent->is("subscript_expression") || index_of(*element->parent) == nullptr)
        return array_.extents.size() == 1 && follow_call(*element);
      element = element->parent;
      indices.push_back(index_of(*element));
    }
    array_.indices.push_back(std::move(indices));
    const Node* const leading_dimension = leading_dimension_at(*element);
    if (leading_dimension != nullptr) array_.leading_dimensions.push_back(leading_dimension);
    const Reach reach = leading_dimension != nullptr ? Reach::vector : reach_of(*element, 0);
    array_.has_vectors |= reach == Reach::vector;
    return reach != Reach::anywhere;
  }

  /// The function is edited too, so nothing else may call it.
  bool follow_call(const Node& argument) {
    const Node* const call = call_taking(argument);
    const Node* const function = call != nullptr ? source_.function_called_by(*call) : nullptr;
    if (function == nullptr || function->file != call->file || !array_.calls.emplace(function, call).second)
      return false;
    const std::string name = callee_of(*call).text();
    if (source_.names(name).size() != 2 || source_.is_hidden_in_macro(name, call->file->root())) return false;
    const Node* const parameter = parameter_for(argument, *function);
    return parameter != nullptr &&
           owner_of(*parameter).child("type")->text() == array_.declaration().child("type")->text() &&
           follow(*parameter);
  }

  static const Node* parameter_for(const Node& argument, const Node& function) {
    const Nodes parameters = parameters_of(function);
    const std::size_t position = position_among(argument.parent->parts(), argument);
    return position < parameters.size() ? declared_name(*parameters[position]) : nullptr;
  }

  Reach reach_of(const Node& value, int depth) const {
    const Node& whole = with_parentheses(value);
    const Node& parent = *whole.parent;
    if (depth > deepest_use) return Reach::anywhere;
    if (parent.is("pointer_expression") && operator_of(parent) == "&") return reach_of_address(parent, depth);
    if (parent.is("field_expression") || parent.is("conditional_expression")) return reach_of(parent, depth);
    if (parent.is("init_declarator") && is_reference(*parent.child("declarator")))
      return reach_of_uses(declared_name(parent), depth);
    const Node* const call = call_taking(whole);
    const Node& user = call != nullptr ? *call : parent;
    if (const Node* const type = cast_type_of(user))
      return is_reference(*type) ? std::max(Reach::vector, reach_of(user, depth)) : Reach::element;
    return call != nullptr ? reach_of_argument(whole, *call, depth) : Reach::element;
  }

  Reach reach_of_uses(const Node* reference, int depth) const {
    const std::optional<Nodes> uses = reference != nullptr ? source_.uses_of(*reference) : std::nullopt;
    Reach most = uses ? Reach::element : Reach::anywhere;
    for (const Node* use : uses.value_or(Nodes{})) most = std::max(most, reach_of(*use, depth + 1));
    return most;
  }

  Reach reach_of_argument(const Node& argument, const Node& call, int depth) const {
    const std::vector<Macro> macros = source_.macros_named(callee_of(call).text());
    const std::size_t position = position_among(arguments_of(call), argument);
    Reach most = macros.empty() ? Reach::element : reach_of(call, depth);
    for (const Macro& macro : macros) {
      const Node* const body = source_.parsed_body(macro);
      if (body == nullptr || position >= macro.parameters.size()) return Reach::anywhere;
      for (const Node* use : body->names(macro.parameters[position]))
        most = std::max(most, reach_of(*use, depth + 1));
    }
    for (const Node* name : source_.names(callee_of(call).text())) {
      if (!owner_of(*name).is("function_definition")) continue;
      const Node* const parameter = parameter_for(argument, owner_of(*name));
      if (parameter != nullptr && is_reference(owner_of(*parameter)))
        most = std::max(most, reach_of_uses(parameter, depth));
    }
    return most;
  }

  Reach reach_of_address(const Node& address, int depth) const {
    const Node& whole = with_parentheses(address);
    const Node& parent = *whole.parent;
    const Node* const call = call_taking(whole);
    const Node& user = call != nullptr ? *call : parent;
    if (cast_type_of(user) != nullptr) return std::max(Reach::vector, reach_of_address(user, depth));
    const bool is_first_element = parent.is("subscript_expression") && whole.field == "argument" &&
                                  index_of(parent) != nullptr && index_of(parent)->text() == "0";
    if (is_first_element || parent.is("field_expression") ||
        (parent.is("pointer_expression") && operator_of(parent) == "*"))
      return reach_of(parent, depth);
    return call != nullptr ? reach_of_passed_address(whole, *call, depth) : Reach::anywhere;
  }

  Reach reach_of_passed_address(const Node& address, const Node& call, int depth) const {
    const std::string callee = callee_of(call).text();
    if (callee.starts_with("atomic") && source_.names(callee).size() == calls_of(callee))
      return Reach::element;
    if (callee == "__cvta_generic_to_shared")
      return is_only_an_operand(call) ? Reach::vector : Reach::anywhere;
    const Node* const function = source_.function_called_by(call);
    const Node* const parameter = function != nullptr ? parameter_for(address, *function) : nullptr;
    const std::optional<Nodes> uses = parameter != nullptr ? source_.uses_of(*parameter) : std::nullopt;
    if (!uses || depth > deepest_use) return Reach::anywhere;
    Reach most = Reach::element;
    for (const Node* use : *uses) most = std::max(most, reach_of_address(*use, depth + 1));
    return most;
  }

  /// Where `wmma` takes a tile from the element on, the argument that says how far its rows are apart.
  const Node* leading_dimension_at(const Node& element) const {
    const Node& address = *with_parentheses(element).parent;
    const Node* const call = address.is("pointer_expression") ? call_taking(address) : nullptr;
    const std::string callee = call != nullptr ? callee_of(*call).text() : "";
    if (callee != "load_matrix_sync" && callee != "store_matrix_sync") return nullptr;
    const Nodes arguments = arguments_of(*call);
    const bool is_the_row = arguments.size() > 2 && array_.extents.size() > 1 &&
                            spelling_of(*arguments[2]) == spelling_of(*array_.extents.back());
    return is_the_row ? arguments[2] : nullptr;
  }

  std::size_t calls_of(const std::string& function) const {
    return std::ranges::count_if(source_.names(function),
                                 [](const Node* name) { return name->parent->is("call_expression"); });
  }

  /// Whether an address in shared memory goes straight to `ldmatrix` or its kin, by way of a variable.
  bool is_only_an_operand(const Node& address) const {
    const Node* const variable =
        address.parent->is("init_declarator") ? declared_name(*address.parent) : nullptr;
    const std::optional<Nodes> uses = variable != nullptr ? source_.uses_of(*variable) : std::nullopt;
    return uses && std::ranges::all_of(*uses, [&](const Node* use) {
             const Node* const call = call_taking(*use);
             if (call == nullptr) return use->parent->is("gnu_asm_input_operand");
             const std::vector<Macro> macros = source_.macros_named(callee_of(*call).text());
             return macros.size() == 1 && macros[0].body.find("ldmatrix") != std::string::npos;
           });
  }

  const KernelSource& source_;
  SharedArray& array_;
};

/// Whether a name, in a function that the array may be passed to, means what it does in the array's size.
bool means_the_same(const Node& name, const Node& in_size, const SharedArray& array,
                    const KernelSource& source) {
  if (name.text() != in_size.text() || !name.is_name())
    return name.is("number_literal") && name.text() == in_size.text();
  const Node* const declared = source.declaration_of(name);
  if (declared == source.declaration_of(in_size)) return true;
  const Node* const argument = declared != nullptr ? argument_for(*declared, array.calls) : nullptr;
  return argument != nullptr && means_the_same(*argument, in_size, array, source);
}

/// The W of an index `row * W + column` whose column is always less than W, or null.
const Node* row_length_in(const Node& index, const Node& in_size, const SharedArray& array,
                          const KernelSource& source, const Extents& block) {
  const Node* length = nullptr;
  Index last_column = 0;
  for (const Node* term : operands_of(index, "+")) {
    Nodes factors = operands_of(*term, "*");
    const bool is_product = factors.size() > 1;
    std::erase_if(factors,
                  [&](const Node* factor) { return !means_the_same(*factor, in_size, array, source); });
    if (is_product && !factors.empty() && length == nullptr) {
      length = factors.back();
      continue;
    }
    const std::optional<ValueRange> range = range_of(*term, source, block, array.calls);
    if (!range) return nullptr;
    last_column += range->most;
  }
  return last_column < source.value_of(in_size).value_or(0) ? length : nullptr;
}

/// Only the kernel's own array is sure to be used with these blocks.
Nodes row_lengths_of(const SharedArray& array, const KernelSource& source, const Extents& block) {
  const Nodes factors = operands_of(*array.extents[0], "*");
  if (array.extents.size() > 1 || factors.size() < 2 || !source.body().contains(*array.name)) return {};
  for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor) {
    Nodes lengths{*factor};
    for (const Nodes& indices : array.indices)
      lengths.push_back(row_length_in(*indices[0], **factor, array, source, block));
    if (std::ranges::count(lengths, nullptr) == 0) return lengths;
  }
  return {};
}

/// `tile[0][k]` may be a flat index, which a trial shows only if it takes that branch with a large k.
bool may_run_past_a_row(const SharedArray& array, const KernelSource& source, const Extents& block) {
  if (array.extents.size() < 2) return false;
  const Index row = source.value_of(*array.extents.back()).value_or(0);
  return std::ranges::any_of(array.indices, [&](const Nodes& indices) {
    if (indices.size() < 2 || !source.value_of(*indices.end()[-2])) return false;
    const std::optional<ValueRange> columns = range_of(*indices.back(), source, block, array.calls);
    return !columns || columns->most >= row;
  });
}

}  // namespace

std::optional<SharedArray> find_shared_array(const KernelSource& source, const std::string& name,
                                             const Extents& block) {
  Nodes found = source.names(name);
  std::erase_if(found, [&](const Node* each) {
    const Node* const function = each->enclosing("function_definition");
    const bool is_anothers =
        function != nullptr && function != &source.kernel() && has_specifier(*function, "__global__");
    return each->field != "declarator" || !has_specifier(owner_of(*each), "__shared__") || is_anothers;
  });
  if (found.size() != 1 || owner_of(*found[0]).has_error) return std::nullopt;
  SharedArray array{found[0], {}};
  for (const Node* declarator = found[0]->parent; declarator != &array.declaration();
       declarator = declarator->parent) {
    if (!declarator->is("array_declarator") || declarator->child("size") == nullptr) return std::nullopt;
    array.extents.push_back(declarator->child("size"));
  }
  if (array.extents.empty()) return std::nullopt;
  SharedArray followed = array;
  followed.is_movable = UseFinder(source, followed).follow(*array.name);
  if (!followed.is_movable || may_run_past_a_row(followed, source, block)) return array;
  followed.row_lengths = row_lengths_of(followed, source, block);
  return followed;
}

}  // namespace kapbench::explain::patch
