#include "compile/declarations.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iomanip>
#include <map>
#include <span>
#include <sstream>

#include "core/text.hpp"
#include "core/typed_text.hpp"

namespace kapbench::compile {
namespace {

struct Token {
  std::string_view text;
  const std::string* file;
  int line;

  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::span<const Token>;

bool is_name(const Token& token) {
  static const std::set<std::string_view> keywords{
      "alignas",   "alignof",  "and",      "asm",      "auto",     "bool",      "break",         "case",
      "catch",     "char",     "char8_t",  "char16_t", "char32_t", "class",     "const",         "consteval",
      "constexpr", "continue", "decltype", "default",  "delete",   "do",        "double",        "else",
      "enum",      "explicit", "extern",   "false",    "float",    "for",       "friend",        "goto",
      "if",        "inline",   "int",      "long",     "mutable",  "namespace", "new",           "noexcept",
      "not",       "nullptr",  "operator", "or",       "private",  "protected", "public",        "register",
      "requires",  "return",   "short",    "signed",   "sizeof",   "static",    "static_assert", "struct",
      "switch",    "template", "this",     "throw",    "true",     "try",       "typedef",       "typename",
      "union",     "unsigned", "using",    "virtual",  "void",     "volatile",  "wchar_t",       "while",
      "_Float16"};
  return is_identifier(token.text) && !token.text.starts_with("__") && !keywords.contains(token.text);
}

/// Of the token at the start.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("R\"")) {
    const std::string end = ")" + std::string(text.substr(2, text.find('(') - 2)) + "\"";
    return std::min(text.find(end), text.size() - std::min(text.size(), end.size())) + end.size();
  }
  std::size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0] && text[length] != '\n')
      length += text[length] == '\\' ? 2 : 1;
    return length + 1;
  }
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  while (fits_a_name(text[0]) && length < text.size() &&
         (fits_a_name(text[length]) || (is_number && text[length] == '\'')))
    ++length;
  for (const std::string_view pair : {"::", "->", "==", "<=", "!=", "<<"}) {
    if (text.starts_with(pair)) return 2;
  }
  return length;
}

std::vector<Token> own_tokens(std::string_view text, const std::function<bool(const std::string&)>& is_own,
                              std::set<std::string>& files) {
  std::vector<Token> tokens;
  std::map<const std::string*, bool> owned;
  const std::string* file = nullptr;
  for (int line = 1; !text.empty();) {
    std::size_t length = 1;
    if (text[0] == '#' || !owned[file]) length = std::min(text.find('\n'), text.size() - 1) + 1;
    if (text.starts_with("# ")) {
      std::istringstream marker{std::string(text.substr(2, length - 2))};
      std::string name;
      marker >> line >> std::quoted(name);
      file = &*files.insert(name).first;
      if (!owned.contains(file)) owned[file] = is_own(name);
      --line;
    } else if (text[0] != '#' && owned[file] && std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      length = std::min(token_length(text), text.size());
      tokens.push_back({text.substr(0, length), file, line});
    }
    line += static_cast<int>(std::ranges::count(text.substr(0, length), '\n'));
    text.remove_prefix(length);
  }
  return tokens;
}

/// The position after the group that opens at `at`; for any other token the next.
std::size_t after(Tokens tokens, std::size_t at, bool with_angles = true) {
  const std::string_view opening = tokens[at].text;
  const bool is_angle = with_angles && opening == "<";
  const std::string_view closing = opening == "("   ? ")"
                                   : opening == "[" ? "]"
                                   : opening == "{" ? "}"
                                   : is_angle       ? ">"
                                                    : "";
  if (closing.empty()) return at + 1;
  std::size_t next = at + 1;
  while (next < tokens.size() && tokens[next] != closing) next = after(tokens, next, is_angle);
  if (next == tokens.size() && is_angle) return at + 1;  // a comparison
  return std::min(next + 1, tokens.size());
}

std::vector<Tokens> between_commas(Tokens tokens) {
  std::vector<Tokens> parts;
  std::size_t start = 0;
  for (std::size_t at = 0; at < tokens.size(); at = after(tokens, at)) {
    if (tokens[at] != ",") continue;
    parts.push_back(tokens.subspan(start, at - start));
    start = at + 1;
  }
  if (start < tokens.size()) parts.push_back(tokens.subspan(start));
  return parts;
}

Tokens inside(Tokens tokens, std::size_t at) {
  return tokens.subspan(at + 1, std::max(after(tokens, at), at + 2) - at - 2);
}

/// What `const float* in`, `float (*a)[32]` or `int n = 4` declares. A lone name is a type's.
std::string declared_name(Tokens tokens, bool has_type = false) {
  std::string name;
  for (std::size_t at = 0; at < tokens.size() && tokens[at] != "="; at = after(tokens, at)) {
    const Token& token = tokens[at];
    if (token == "(" && at > 0 && tokens[at - 1] != "decltype" && name.empty())
      return declared_name(inside(tokens, at), true);
    if (token == "::") {
      name.clear();
      has_type = false;
    } else if (is_name(token) && has_type) {
      name = token.text;
    } else if (is_identifier(token.text) && token != "const" && token != "volatile" && token != "struct") {
      has_type = true;
    }
  }
  return name;
}

class Scanner {
 public:
  explicit Scanner(Declarations& found) : found_(found) {}

  void scan(Tokens tokens, const std::string& space) {
    std::vector<Token> statement;
    std::set<std::string_view> attributes;
    for (std::size_t at = 0; at < tokens.size();) {
      const Token& token = tokens[at];
      const bool has_next = at + 1 < tokens.size();
      if (has_next &&
          (token == "__attribute__" || token == "alignas" || (token == "[" && tokens[at + 1] == "["))) {
        const std::size_t end = after(tokens, token == "[" ? at : at + 1);
        for (; at < end; ++at) attributes.insert(tokens[at].text);
        continue;
      }
      bool ends = token == ";";
      if (ends) add_variables(statement, attributes, space);
      if (token == "{") ends = take_braces(statement, attributes, inside(tokens, at), space);
      if (ends) {
        statement.clear();
        attributes.clear();
      } else if (token != "{") {
        statement.push_back(token);
      }
      at = token == "{" ? after(tokens, at) : at + 1;
    }
  }

 private:
  /// Whether they end the statement.
  bool take_braces(Tokens head, const std::set<std::string_view>& attributes, Tokens body,
                   const std::string& space) {
    const auto keyword = std::find(head.begin(), head.end(), "namespace");
    if (keyword != head.end() || (head.size() == 2 && head[0] == "extern")) {
      std::string inner = space;
      for (auto word = keyword; word != head.end(); ++word) {
        if (is_name(*word)) inner.append(word->text).append("::");
      }
      scan(body, inner);
      return true;
    }
    if (add_function(head, attributes.contains("global"), space)) return true;
    for (std::size_t at = 0; at + 1 < body.size(); ++at) {
      const bool is_declarator =
          body[at + 1].text.size() == 1 && body[at + 1].text.find_first_of(";,[={") == 0;
      if (is_name(body[at]) && (is_declarator || body[at + 1] == "__attribute__"))
        found_.members.emplace(body[at].text);
    }
    return false;
  }

  bool add_function(Tokens head, bool is_kernel, const std::string& space) {
    DeclaredFunction function{};
    function.is_kernel = is_kernel;
    const Token* name = nullptr;
    std::size_t at = 0;
    for (; at < head.size() && !(head[at] == "(" && name != nullptr); at = after(head, at)) {
      if (head[at] == "operator") return true;
      if (head[at] == "=") return false;
      if (head[at] == "<" && at > 0 && head[at - 1] == "template") {
        for (const Tokens part : between_commas(inside(head, at)))
          function.template_parameters.push_back(declared_name(part));
      }
      if (head[at] != "<") name = is_name(head[at]) ? &head[at] : nullptr;
    }
    if (at == head.size()) return false;
    function.name = space + std::string(name->text);
    function.defined_at =
        std::filesystem::path(*name->file).filename().string() + ":" + std::to_string(name->line);
    for (const Tokens part : between_commas(inside(head, at))) {
      if (part.size() == 1 && part[0] == "void") break;
      for (const Token& word : function.parameters.empty() ? part : Tokens())
        function.first_type.emplace_back(word.text);
      function.parameters.push_back(declared_name(part));
    }
    found_.functions.push_back(std::move(function));
    return true;
  }

  void add_variables(Tokens statement, const std::set<std::string_view>& attributes,
                     const std::string& space) {
    if (!attributes.contains("constant") && !attributes.contains("device")) return;
    for (const char* other : {"(", "const", "constexpr", "template"}) {
      const auto initial = std::find(statement.begin(), statement.end(), "=");
      const auto extents = std::find(statement.begin(), initial, "[");
      if (std::find(statement.begin(), extents, other) != extents) return;
    }
    bool has_type = false;
    for (const Tokens part : between_commas(statement))
      found_.variables.push_back(space + declared_name(part, std::exchange(has_type, true)));
  }

  Declarations& found_;
};

}  // namespace

Declarations find_declarations(std::string_view preprocessed,
                               const std::function<bool(const std::string&)>& is_own) {
  Declarations found;
  Scanner(found).scan(own_tokens(preprocessed, is_own, found.files), "");
  return found;
}

}  // namespace kapbench::compile
