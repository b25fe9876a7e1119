#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Helpers for text as users typed it.
namespace kapbench::typed {

/// A character that shows as a gap, or not at all.
struct Blank {
  std::string_view typed;
  std::string_view plain;           ///< what it stands for in ASCII; empty if it has no width
  bool belongs_to_scripts = false;  ///< it has a meaning after some letters and emoji
};

/// Null if the text starts with anything else.
const Blank* blank_at_start(std::string_view text);

/// Without the white space around it.
std::string_view trim(std::string_view text);

/// Users' text in a message: in quotes, printable, and cut short if it is long.
std::string quote(std::string_view text);

/// At most `bytes` of it, in whole characters, and "..." if there was more.
std::string abbreviate(std::string_view text, std::size_t bytes);

/// `suggest_name`, for text and names of any length and number.
std::string suggest(std::string_view text, const std::vector<std::string>& valid);

std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace kapbench::typed
