#pragma once

// The parser is tree-sitter with its grammar of CUDA. It is a module of its own that is loaded on demand, so
// that kapbench builds and runs where it is missing.

#include <cstdint>

namespace kapbench::explain::patch {

/// A node of a syntax tree. Its strings last as long as the process.
struct ParsedNode {
  const char* type;
  const char* field;  ///< its role in its parent, or null
  std::uint32_t begin;
  std::uint32_t end;
  int line;
  int depth;
  bool is_named;  ///< false for keywords and punctuation
  bool has_error;
};

/// Calls `visit` for each node, a parent before its children. Returns false if the library cannot use this
/// version of the grammar.
extern "C" bool kapbench_parse(const void* grammar, const char* text, std::uint32_t length,
                               void (*visit)(void* context, const ParsedNode& node), void* context);

}  // namespace kapbench::explain::patch
