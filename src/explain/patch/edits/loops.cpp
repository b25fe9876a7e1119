#include "explain/patch/edits/loops.hpp"

#include <algorithm>
#include <charconv>

#include "core/text.hpp"

namespace kapbench::explain::patch {
namespace {

bool is_unroll_pragma(const Node& node) {
  const Node* const argument = node.is("preproc_call") ? node.child("argument") : nullptr;
  return argument != nullptr && argument->text().starts_with("unroll");
}

/// The token or statement before a loop, and its parent's end if it is the first.
const Node& node_before(const Node& loop) {
  const Nodes& siblings = loop.parent->children;
  const auto place = std::ranges::find(siblings, &loop);
  return place == siblings.begin() ? *loop.parent : *place[-1];
}

/// Some authors indent their pragmas, and some do not.
std::string indentation_for_pragma(const Node& loop) {
  const Nodes directives = loop.file->root().all("preproc_call");
  const auto first =
      std::ranges::find_if(directives, [](const Node* each) { return is_unroll_pragma(*each); });
  return first != directives.end() && indentation_of(**first).empty() ? "" : indentation_of(loop);
}

std::optional<TextEdit> raise_factor(const Node& pragma, const std::string& words, int factor) {
  const Node& argument = *pragma.child("argument");
  const std::string text = argument.text();
  const std::string_view present = trim(std::string_view(text).substr(0, text.find("//")));
  const std::string_view number = trim(present.substr(std::string_view("unroll").size()));
  int times = 0;
  const bool is_number =
      std::from_chars(number.begin(), number.end(), times).ptr == number.end() && times > 0;
  if (!is_number || (factor != 0 && times >= factor)) return std::nullopt;
  return TextEdit{argument.file->path(), argument.begin, argument.begin + present.size(), words};
}

}  // namespace

Nodes loops_in(const Node& node) {
  Nodes loops = node.subtree();
  std::erase_if(loops,
                [](const Node* each) { return !each->is("for_statement") && !each->is("while_statement"); });
  return loops;
}

std::optional<Index> trip_count_of(const Node& loop, const KernelSource& source) {
  const Node* const start = loop.child("initializer");
  const Node* const condition = loop.child("condition");
  const Node* const update = loop.child("update");
  if (start == nullptr || condition == nullptr || update == nullptr ||
      !operator_of(*condition).starts_with('<'))
    return std::nullopt;
  const Node* const counter = declared_name(*start);
  const Node* const first_value = counter != nullptr ? initial_value_of(*counter) : start->child("right");
  const std::optional<Index> first = first_value != nullptr ? source.value_of(*first_value) : std::nullopt;
  const std::optional<Index> bound = source.value_of(*condition->child("right"));
  const Index step = operator_of(*update) == "++"   ? 1
                     : operator_of(*update) == "+=" ? source.value_of(*update->child("right")).value_or(0)
                                                    : 0;
  if (!first || !bound || step <= 0) return std::nullopt;
  return divide_up(std::max<Index>(0, *bound - *first + (operator_of(*condition) == "<=" ? 1 : 0)), step);
}

std::optional<TextEdit> unroll(const Node& loop, int factor) {
  const std::string words = factor == 0 ? "unroll" : "unroll " + std::to_string(factor);
  const Node& previous = node_before(loop);
  if (is_unroll_pragma(previous)) return raise_factor(previous, words, factor);
  // What stands between them is a comment, or a pragma that the parser was not shown.
  const std::string& text = loop.file->text();
  const bool follows_pragma =
      previous.end < loop.begin &&
      std::min(text.find("_Pragma", previous.end), text.find('#', previous.end)) < loop.begin;
  if (follows_pragma || previous.is("preproc_call") || previous.has_error) return std::nullopt;
  if (!starts_its_line(loop)) return before(loop, "_Pragma(\"" + words + "\") ");
  return line_above(loop, indentation_for_pragma(loop) + "#pragma " + words);
}

}  // namespace kapbench::explain::patch
