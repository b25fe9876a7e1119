#pragma once

// A file's syntax tree, as it is written: macros are not expanded, and both sides of an `#if` are there. The
// types and fields of its nodes are those of tree-sitter's grammars of C++ and CUDA. Comments are left out.

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kapbench::explain::patch {

class SourceFile;
struct Node;
using Nodes = std::vector<const Node*>;

struct Node {
  std::string_view type;
  std::string_view field;  ///< its role in its parent, or empty
  std::size_t begin;
  std::size_t end;
  int line;
  bool is_named;   ///< false for keywords and punctuation, whose type is their text
  bool has_error;  ///< the parser has not understood all of it
  const SourceFile* file;
  const Node* parent = nullptr;
  Nodes children = {};

  std::string text() const;
  bool is(std::string_view wanted) const { return type == wanted; }
  /// Whether it is a word that may name a variable. The parser takes some of those for types.
  bool is_name() const { return is("identifier") || is("type_identifier"); }
  bool contains(const Node& other) const;

  // These three give null if there is none.
  const Node* child(std::string_view wanted_field) const;
  const Node* child_of_type(std::string_view wanted) const;
  const Node* enclosing(std::string_view wanted) const;

  /// The children without keywords and punctuation.
  Nodes parts() const;
  /// The node and all below it, in the order of the text.
  Nodes subtree() const;
  Nodes all(std::string_view wanted) const;
  /// Where the word stands in it as a name.
  Nodes names(std::string_view word) const;
};

class SourceFile {
 public:
  /// Throws std::runtime_error if there is no parser.
  SourceFile(std::filesystem::path path, std::string text);
  SourceFile(const SourceFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  const std::string& text() const { return text_; }
  const Node& root() const { return nodes_.front(); }

 private:
  std::filesystem::path path_;
  std::string text_;
  std::deque<Node> nodes_;
};

/// Why this installation cannot read sources; empty if it can.
const std::string& why_no_parser();

}  // namespace kapbench::explain::patch
