#include "explain/patch/source/text_edit.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace kapbench::explain::patch {
namespace {

std::size_t start_of_line(const Node& node) {
  return node.begin == 0 ? 0 : node.file->text().rfind('\n', node.begin - 1) + 1;
}

const char* line_break_at(const Node& node) {
  const std::string& text = node.file->text();
  const std::size_t end = std::min(text.find('\n', node.begin), text.rfind('\n'));
  return end != std::string::npos && end > 0 && text[end - 1] == '\r' ? "\r\n" : "\n";
}

}  // namespace

TextEdit replacing(const Node& node, std::string text) {
  return {node.file->path(), node.begin, node.end, std::move(text)};
}

TextEdit before(const Node& node, std::string text) {
  return {node.file->path(), node.begin, node.begin, std::move(text)};
}

TextEdit after(const Node& node, std::string text) {
  return {node.file->path(), node.end, node.end, std::move(text)};
}

std::string indentation_of(const Node& node) {
  const std::string& text = node.file->text();
  const std::size_t start = start_of_line(node);
  return text.substr(start, text.find_first_not_of(" \t", start) - start);
}

int last_line_of(const Node& node) {
  return node.line + static_cast<int>(std::ranges::count(node.text(), '\n'));
}

bool starts_its_line(const Node& node) {
  return start_of_line(node) + indentation_of(node).size() == node.begin;
}

TextEdit line_above(const Node& node, const std::string& line) {
  return {node.file->path(), start_of_line(node), start_of_line(node), line + line_break_at(node), node.line};
}

TextEdit statement_after(const Node& statement, const std::string& text) {
  const std::string_view whole = statement.file->text();
  const std::size_t end = whole.find('\n', statement.end);
  const std::string_view rest = trim(whole.substr(statement.end, end - statement.end));
  if (end == std::string::npos || rest.ends_with('\\') || !(rest.empty() || rest.starts_with("//")))
    return after(statement, " " + text);
  return {statement.file->path(), end + 1, end + 1,
          indentation_of(statement) + text + line_break_at(statement), last_line_of(statement) + 1};
}

bool are_compatible(TextEdits edits) {
  std::ranges::sort(edits);
  return std::ranges::adjacent_find(edits, [](const TextEdit& first, const TextEdit& next) {
           return first.file == next.file && (next.begin < first.end || next.end == first.begin);
         }) == edits.end();
}

FileTexts edited(const FileTexts& texts, TextEdits edits) {
  FileTexts changed;
  std::ranges::sort(edits, std::greater());
  for (const TextEdit& edit : edits) {
    std::string& text = changed.try_emplace(edit.file, texts.at(edit.file)).first->second;
    text.replace(edit.begin, edit.end - edit.begin, edit.text);
  }
  return changed;
}

}  // namespace kapbench::explain::patch
