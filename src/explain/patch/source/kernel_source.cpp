#include "explain/patch/source/kernel_source.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "kernel/compile/flags.hpp"

namespace kapbench::explain::patch {
namespace {

std::set<std::string> words_in(std::string_view text) {
  std::set<std::string> words;
  for (auto at = text.begin(); at != text.end();) {
    const auto start = std::find_if(at, text.end(), is_name_byte);
    at = std::find_if_not(start, text.end(), is_name_byte);
    if (start != at) words.emplace(start, at);
  }
  return words;
}

/// The items of a list in brackets, as a demangler writes it.
std::vector<std::string> items_in(const std::string& list) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char letter : list) {
    if (letter == '>' || letter == ')') --depth;
    if (depth == 1 && letter == ',') {
      items.emplace_back();
    } else if (depth > 0 && (letter != ' ' || !items.back().empty())) {
      items.back() += letter;
    }
    if (letter == '<' || letter == '(') ++depth;
  }
  return items;
}

std::optional<Index> integer_in(const std::string& literal) {
  char* end = nullptr;
  const Index value = std::strtoll(literal.c_str(), &end, 0);
  const bool is_whole =
      end != literal.c_str() && std::string_view(end).find_first_not_of("uUlL") == std::string_view::npos;
  return is_whole ? std::optional(value) : std::nullopt;
}

std::optional<Index> calculate(Index left, std::string_view sign, Index right) {
  if (left < 0 || right < 0 || std::max(left, right) > INT32_MAX) return std::nullopt;
  if (sign == "+") return left + right;
  if (sign == "-") return left - right;
  if (sign == "*") return left * right;
  if (sign == "/" && right != 0) return left / right;
  if (sign == "%" && right != 0) return left % right;
  if (sign == "<<" && right < 32) return left << right;
  if (sign == ">>" && right < 32) return left >> right;
  return std::nullopt;
}

/// Adds the names that a child of a scope declares for what follows it.
void add_declared(const Node& node, const std::string& word, Nodes& found) {
  const auto add = [&](const Node& declarator) {
    const Node* const name = declared_name(declarator);
    if (name != nullptr && name->text() == word) found.push_back(name);
  };
  if (node.is("declaration")) {
    for (const Node* child : node.children) {
      if (child->field == "declarator") add(*child);
    }
  } else if (node.is("parameter_list") || node.is("template_parameter_list")) {
    for (const Node* parameter : node.parts()) add(*parameter);
  } else if (node.type.starts_with("preproc_") || node.type.ends_with("function_declarator") ||
             node.is("condition_clause")) {
    for (const Node* child : node.children) add_declared(*child, word, found);
  } else if (node.field == "declarator" && node.parent->is("for_range_loop")) {
    add(node);
  } else if (node.is("pointer_declarator")) {
    add_declared(*node.children.back(), word, found);
  }
}

}  // namespace

KernelSource::KernelSource(const FileTexts& texts, const std::map<std::string, std::string>& defines,
                           const kernel::CompiledKernel& compiled)
    : defines_(defines), name_(kernel::ptx::split_name(kernel::ptx::demangled(compiled.symbol))) {
  for (const auto& [path, text] : texts) {
    for (const Node* node : files_.emplace_back(path, text).root().subtree()) {
      if (node->is_name()) names_.emplace(node->text(), node);
      if (node->is("preproc_def") || node->is("preproc_function_def")) add_macro(*node);
    }
  }
  kernel_ = &find_kernel(compiled);
}

void KernelSource::add_macro(const Node& definition) {
  const Node* const parameters = definition.child("parameters");
  const Node* const value = definition.child("value");
  const std::string body = value != nullptr ? value->text() : "";
  macros_.emplace(definition.child("name")->text(),
                  Macro{transformed(parameters != nullptr ? parameters->parts() : Nodes{}, &Node::text),
                        replace_all(replace_all(body, "\\\r\n", " "), "\\\n", " ")});
}

const Node& KernelSource::find_kernel(const kernel::CompiledKernel& compiled) const {
  for (const Node* name : names(name_.last())) {
    const Node& function = owner_of(*name);
    if (!function.is("function_definition") || declared_name(function) != name) continue;
    const Node* const body = function.child("body");
    if (body == nullptr || body->has_error) continue;
    for (int line = function.line; line <= body->line; ++line) {
      if (compiled.defined_at == name->file->path().filename().string() + ":" + std::to_string(line))
        return function;
    }
  }
  throw std::runtime_error("the parser cannot follow the kernel's source, as when macros make up its syntax");
}

Nodes KernelSource::kernel_declarations() const {
  Nodes found{kernel_};
  std::size_t definitions = 0;
  for (const Node* name : names(name_.last())) {
    const Node& function = owner_of(*name);
    if (declared_name(function) != name || parameters_of(function).size() != parameters_of(*kernel_).size())
      continue;
    if (function.is("declaration")) found.push_back(&function);
    if (function.is("function_definition")) ++definitions;
  }
  // Nothing tells which of two overloads a prototype belongs to.
  return definitions == 1 ? found : Nodes{kernel_};
}

std::string KernelSource::type_of_parameter(std::size_t position) const {
  const std::vector<std::string> types = items_in(name_.parameters);
  const Nodes parameters = parameters_of(*kernel_);
  if (!name_.parameters.empty() && position < types.size()) return types[position];
  const Node* const written = position < parameters.size() ? parameters[position]->child("type") : nullptr;
  return written != nullptr ? written->text() : "";
}

Nodes KernelSource::all(std::string_view type) const {
  Nodes found;
  for (const SourceFile& file : files_) std::ranges::copy(file.root().all(type), std::back_inserter(found));
  return found;
}

Nodes KernelSource::names(const std::string& word) const {
  Nodes found;
  for (auto [at, end] = names_.equal_range(word); at != end; ++at) found.push_back(at->second);
  return found;
}

const Node* KernelSource::function_called_by(const Node& call) const {
  Nodes found = names(callee_of(call).text());
  std::erase_if(found, [](const Node* name) {
    return !owner_of(*name).is("function_definition") || declared_name(owner_of(*name)) != name;
  });
  return found.size() == 1 ? &owner_of(*found[0]) : nullptr;
}

const Node* KernelSource::declaration_of(const Node& use) const {
  const std::string word = use.text();
  Nodes found;
  for (const Node* scope = use.parent; scope != nullptr && found.empty(); scope = scope->parent) {
    for (const Node* child : scope->children) {
      if (child->begin <= use.begin) add_declared(*child, word, found);
    }
    std::erase_if(found, [&](const Node* name) { return name->begin > use.begin; });
  }
  for (auto file = files_.begin(); file != files_.end() && found.empty(); ++file) {
    for (const Node* child : file->root().children) add_declared(*child, word, found);
  }
  return found.size() == 1 ? found[0] : nullptr;
}

std::optional<Nodes> KernelSource::uses_of(const Node& declared) const {
  const std::string word = declared.text();
  const Node* const function = declared.enclosing("function_definition");
  if (function != nullptr && function->child("body") == nullptr) return Nodes{};
  Nodes scopes{function};
  if (function == nullptr) scopes = transformed(files_, [](const SourceFile& file) { return &file.root(); });
  Nodes uses;
  for (const Node* scope : scopes) {
    const Node& statements = function != nullptr ? *function->child("body") : *scope;
    if (statements.has_error || is_hidden_in_macro(word, *scope)) return std::nullopt;
    // A file that is included amid a function's statements may use its variables.
    if (function != nullptr && !statements.all("preproc_include").empty()) return std::nullopt;
    for (const Node* use : scope->names(word)) {
      const Node* const meant = declaration_of(*use);
      if (meant == nullptr) return std::nullopt;
      if (meant == &declared && use != &declared) uses.push_back(use);
    }
  }
  return uses;
}

std::vector<Macro> KernelSource::macros_named(const std::string& word) const {
  if (defines_.contains(word)) return {{{}, defines_.at(word)}};
  std::vector<Macro> found;
  for (auto [at, end] = macros_.equal_range(word); at != end; ++at) found.push_back(at->second);
  return found;
}

bool KernelSource::is_hidden_in_macro(const std::string& word, const Node& within) const {
  std::set<std::string> seen = words_in(within.text());
  for (std::vector waiting(seen.begin(), seen.end()); !waiting.empty();) {
    const std::vector<Macro> macros = macros_named(waiting.back());
    waiting.pop_back();
    for (const Macro& macro : macros) {
      // Pasting can make any name.
      if (macro.body.find("##") != std::string::npos) return true;
      for (const std::string& each : words_in(macro.body.substr(0, macro.body.find("//")))) {
        if (std::ranges::count(macro.parameters, each) > 0) continue;
        if (each == word) return true;
        if (seen.insert(each).second) waiting.push_back(each);
      }
    }
  }
  return false;
}

const Node* KernelSource::parsed_body(const Macro& macro) const {
  const Node& root =
      macro_bodies_.try_emplace(macro.body, "", "void f() {" + macro.body + "\n;}").first->second.root();
  return root.has_error ? nullptr : root.children[0]->child("body");
}

std::optional<Index> KernelSource::evaluate(const Node& expression, int depth) const {
  constexpr int deepest_definition = 16;
  const Node& node = uncast(expression);
  if (node.is("number_literal")) return integer_in(node.text());
  if (node.is_name() && depth < deepest_definition) return evaluate_name(node, depth + 1);
  if (!node.is("binary_expression")) return std::nullopt;
  const std::optional<Index> left = evaluate(*node.child("left"), depth);
  const std::optional<Index> right = left ? evaluate(*node.child("right"), depth) : std::nullopt;
  return right ? calculate(*left, operator_of(node), *right) : std::nullopt;
}

std::optional<Index> KernelSource::evaluate_name(const Node& name, int depth) const {
  if (const std::vector<Macro> macros = macros_named(name.text()); !macros.empty()) {
    // Of a chain of conditions, the last definition is the default.
    const Node* const statements = parsed_body(macros.back());
    const Nodes parts = statements != nullptr ? statements->parts()[0]->parts() : Nodes{};
    return parts.size() == 1 ? evaluate(*parts[0], depth) : std::nullopt;
  }
  const Node* const declared = declaration_of(name);
  if (declared == nullptr) return std::nullopt;
  const Node& owner = owner_of(*declared);
  const Nodes parameters = template_parameters_of(*kernel_);
  const std::vector<std::string> arguments = items_in(name_.arguments);
  for (std::size_t at = 0; at < std::min(parameters.size(), arguments.size()); ++at) {
    if (parameters[at] == &owner) return integer_in(arguments[at]);
  }
  const Node* const value = initial_value_of(*declared);
  const bool is_constant = has_specifier(owner, "const") || has_specifier(owner, "constexpr");
  return value != nullptr && is_constant ? evaluate(*value, depth) : std::nullopt;
}

FileTexts read_own_files(const kernel::CompiledKernel& compiled) {
  // A library of templates among the `include` folders would take seconds to parse, for every case.
  constexpr std::size_t most_bytes = 2 * mib;
  FileTexts texts;
  std::size_t bytes = 0;
  for (const std::filesystem::path& file : compiled.sources.own) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored) || kernel::is_object_name(file)) continue;
    bytes += (texts[file] = read_file(file)).size();
    if (bytes > most_bytes)
      throw std::runtime_error("the source and its headers have more than " + format_bytes(most_bytes));
  }
  return texts;
}

}  // namespace kapbench::explain::patch
