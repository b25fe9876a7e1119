#include "explain/cases/waivers.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace kapbench::explain {
namespace {

struct CommentedLine {
  std::vector<std::string_view> comments;
  bool has_code = false;
};

/// Tells comments from code and literals, a line at a time.
class CommentScanner {
 public:
  CommentedLine scan(std::string_view line) {
    CommentedLine found;
    for (std::size_t at = 0; at < line.size();) {
      const std::string_view rest = line.substr(at);
      if (!closing_.empty()) {
        const std::size_t end = std::min(rest.find(closing_), rest.size());
        if (closing_ == "*/") found.comments.push_back(rest.substr(0, end));
        at += end + closing_.size();
        if (end < rest.size()) closing_.clear();
      } else if (rest.starts_with("//")) {
        found.comments.push_back(rest.substr(2));
        break;
      } else if (rest.starts_with("/*")) {
        closing_ = "*/";
        at += 2;
      } else {
        found.has_code |= rest[0] != ' ' && rest[0] != '\t';
        at += length_of_token(rest);
      }
    }
    return found;
  }

 private:
  std::size_t length_of_token(std::string_view text) {
    if (text[0] == '"' || text[0] == '\'') {
      std::size_t end = 1;
      while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
      return end + 1;
    }
    // A number may have apostrophes between its digits.
    const bool is_number = text[0] >= '0' && text[0] <= '9';
    std::size_t end = 0;
    while (end < text.size() && (is_name_byte(text[end]) || (is_number && text[end] == '\''))) ++end;
    const std::size_t open = text.find('(', end);
    if (end == 0 || !text.substr(end - 1).starts_with("R\"") || open == std::string_view::npos)
      return std::max<std::size_t>(end, 1);
    closing_ = ")" + std::string(text.substr(end + 1, open - end - 1)) + '"';
    return open + 1;
  }

  std::string closing_;  ///< what ends the block comment or raw string that is open
};

bool seems_a_waiver(std::string_view comment) {
  std::string squeezed = lower_case(comment);
  std::erase_if(squeezed, [](unsigned char letter) { return std::isalpha(letter) == 0 && letter != ':'; });
  const auto has = [&](const char* words) { return squeezed.find(words) != std::string::npos; };
  return has("kapbench:") || has("allowwaste") || has("kapbenchallow");
}

/// Removes the word, and the space around it, if the text starts with it.
bool take_word(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text = trim(text.substr(word.size()));
  return true;
}

std::optional<Waiver> parse_waiver(std::string_view comment) {
  std::string_view rest = comment.substr(std::min(comment.find("kapbench:"), comment.size()));
  if (!take_word(rest, "kapbench:") || !take_word(rest, "allow ") || !take_word(rest, "waste"))
    return std::nullopt;
  Waiver waiver;
  if (!rest.empty() && rest[0] != ':') {
    double limit = 0;
    rest =
        trim(rest.substr(std::from_chars(rest.data(), rest.data() + rest.size(), limit).ptr - rest.data()));
    if (limit < 1 || !std::isfinite(limit)) return std::nullopt;
    take_word(rest, "x");
    waiver.limit = limit;
  }
  if (!rest.empty() && !take_word(rest, ":")) return std::nullopt;
  // "allow waste: 4" means a limit, and must not lift it altogether.
  if (!waiver.limit && !rest.empty() && rest[0] >= '0' && rest[0] <= '9') return std::nullopt;
  return waiver;
}

}  // namespace

Waivers find_waivers(const std::vector<std::string>& lines) {
  Waivers waivers;
  CommentScanner scanner;
  int number = 0;
  for (const std::string& line : lines) {
    ++number;
    const CommentedLine scanned = scanner.scan(line);
    for (const std::string_view comment : scanned.comments) {
      if (!seems_a_waiver(comment)) continue;
      const std::optional<Waiver> waiver = parse_waiver(comment);
      if (!waiver) {
        waivers.mistakes[number] =
            "write `kapbench: allow waste`, then a limit of at least 1 or none, and any reason after a colon";
      } else if (!scanned.has_code) {
        waivers.mistakes[number] = "put it on the line of the access";
      } else {
        waivers.valid[number] = *waiver;
      }
    }
  }
  return waivers;
}

}  // namespace kapbench::explain
