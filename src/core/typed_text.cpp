#include "core/typed_text.hpp"

#include <array>

#include "core/text.hpp"

namespace kapbench::typed {

std::string_view trim(std::string_view text) {
  // Word processors and web pages put no-break spaces between a number and its unit, and
  // spaces of no width anywhere.
  constexpr std::array<std::string_view, 8> spaces{" ",      "\t",     "\r",     "\n",
                                                   "\u00a0", "\u202f", "\u200b", "\ufeff"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string quote(std::string_view text) { return "'" + printable(abbreviate(text, 60)) + "'"; }

std::string abbreviate(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xc0U) == 0x80U) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

std::string suggest(std::string_view text, const std::vector<std::string>& valid) {
  return printable(abbreviate(suggest_name(abbreviate(text, 200), valid), 600));
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

}  // namespace kapbench::typed
