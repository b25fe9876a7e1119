#include "explain/access_text.hpp"

#include <sstream>

#include "core/text.hpp"

namespace kapbench::access {
namespace {

std::size_t find_word(const std::string& text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !fits_a_name(text[at - 1])) && !fits_a_name(text[at + word.size()])) return at;
  }
  return std::string::npos;
}

}  // namespace

ArrayAccess other_access(const std::string& text, const ArrayAccess& first, const std::string& source) {
  Operation operation = first.operation == Operation::read ? Operation::write : Operation::read;
  int bytes = first.element_bytes;
  // In an expression a colon comes only after a question mark, or as half of "::".
  const std::size_t mark = text.find_first_of("?:");
  const bool has_head = mark != std::string::npos && text[mark] == ':' && text[mark + 1] != ':';
  std::istringstream head(has_head ? lower_case(text.substr(0, mark)) : "");
  for (std::string word; head >> word;) {
    if (word == "read" || word == "write") {
      operation = word == "read" ? Operation::read : Operation::write;
    } else if (word == "1" || word == "2" || word == "4" || word == "8" || word == "16") {
      bytes = std::stoi(word);
    } else {
      throw ExpressionError(
          source, "before the colon, expected read, write, or a width of 1, 2, 4, 8 or 16 bytes, not '" +
                      printable(word) + "'");
    }
  }
  const std::string body = has_head ? text.substr(mark + 1) : text;
  constexpr std::string_view keyword = "when";
  const std::size_t condition = find_word(body, keyword);
  const Scope& scope = first.indexing.scope;
  ArrayAccess access{{body.substr(0, condition), "", scope, source}, operation, bytes};
  if (condition != std::string::npos)
    access.indexing.when.emplace(source, body.substr(condition + keyword.size()), scope);
  return access;
}

}  // namespace kapbench::access
