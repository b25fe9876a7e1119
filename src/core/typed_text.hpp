#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Helpers for text as users typed it.
namespace kapbench::typed {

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
