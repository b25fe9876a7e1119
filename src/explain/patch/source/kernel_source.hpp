#pragma once

// The user's files behind one kernel, and what their names stand for.
//
// This is no compiler. It follows scopes, but knows no types, overloads or conditions of the preprocessor.
// Where a name could mean two things it gives no answer, and then no edit is made.

#include <map>
#include <optional>
#include <set>

#include "core/arithmetic.hpp"
#include "explain/patch/source/expressions.hpp"
#include "kernel/compile/source.hpp"
#include "kernel/compiled_kernel.hpp"

namespace kapbench::explain::patch {

/// The contents of files, by their absolute paths.
using FileTexts = std::map<std::filesystem::path, std::string>;

struct Macro {
  std::vector<std::string> parameters;
  std::string body;
};

class KernelSource {
 public:
  /// `defines` are the macros that the compiler is given. Throws std::runtime_error with the reason if there
  /// is no parser, or it does not understand the kernel.
  KernelSource(const FileTexts& texts, const std::map<std::string, std::string>& defines,
               const kernel::CompiledKernel& compiled);

  const Node& kernel() const { return *kernel_; }
  const Node& body() const { return *kernel_->child("body"); }
  /// The kernel's definition, and then its prototypes.
  Nodes kernel_declarations() const;
  /// The type of one of the kernel's parameters, as the compiler names it. Empty if that is unknown.
  std::string type_of_parameter(std::size_t position) const;

  /// These two search all files.
  Nodes all(std::string_view type) const;
  Nodes names(const std::string& word) const;
  /// The only function that has the name of the call's, or null.
  const Node* function_called_by(const Node& call) const;
  /// The declared name that a use refers to, or null.
  const Node* declaration_of(const Node& use) const;
  /// Nothing if there may be more than these, within macros or what the parser has not understood.
  std::optional<Nodes> uses_of(const Node& declared) const;

  /// The definitions that a macro may have; none for any other word.
  std::vector<Macro> macros_named(const std::string& word) const;
  /// Whether a macro that is used within the node may bring in the word.
  bool is_hidden_in_macro(const std::string& word, const Node& within) const;
  /// A macro's body as the statement of a function. Null if it is none.
  const Node* parsed_body(const Macro& macro) const;

  /// The value of a constant integer expression in this case. It guides a choice, and no edit relies on it.
  std::optional<Index> value_of(const Node& expression) const { return evaluate(expression, 0); }

 private:
  void add_macro(const Node& definition);
  const Node& find_kernel(const kernel::CompiledKernel& compiled) const;
  std::optional<Index> evaluate(const Node& expression, int depth) const;
  std::optional<Index> evaluate_name(const Node& name, int depth) const;

  std::deque<SourceFile> files_;
  mutable std::map<std::string, SourceFile> macro_bodies_;
  std::multimap<std::string, const Node*> names_;
  std::multimap<std::string, Macro> macros_;
  std::map<std::string, std::string> defines_;
  kernel::ptx::Name name_;
  const Node* kernel_ = nullptr;
};

/// Reads the files of a compiled kernel that its user wrote. Throws std::runtime_error.
FileTexts read_own_files(const kernel::CompiledKernel& compiled);

}  // namespace kapbench::explain::patch
