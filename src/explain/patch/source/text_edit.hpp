#pragma once

#include "explain/patch/source/kernel_source.hpp"

namespace kapbench::explain::patch {

/// Puts `text` in the place of a file's bytes from `begin` to before `end`.
struct TextEdit {
  std::filesystem::path file;
  std::size_t begin;
  std::size_t end;
  std::string text;
  int line = 0;  ///< if the text is a whole line, the number of the line that it is put above

  auto operator<=>(const TextEdit&) const = default;
};
using TextEdits = std::vector<TextEdit>;

TextEdit replacing(const Node& node, std::string text);
TextEdit before(const Node& node, std::string text);
TextEdit after(const Node& node, std::string text);

/// The white space that the node's line starts with.
std::string indentation_of(const Node& node);
int last_line_of(const Node& node);
bool starts_its_line(const Node& node);
/// A whole line above the node's, which ends as the file's lines do.
TextEdit line_above(const Node& node, const std::string& line);
/// A statement after another. It gets a line of its own if the other ends its line.
TextEdit statement_after(const Node& statement, const std::string& text);

/// Whether no two of them change the same bytes, or insert at the same place.
bool are_compatible(TextEdits edits);
/// The files that the edits change, as they are afterwards. The edits are compatible.
FileTexts edited(const FileTexts& texts, TextEdits edits);

}  // namespace kapbench::explain::patch
