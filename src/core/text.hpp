#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/arithmetic.hpp"

namespace kapbench {

std::string lower_case(std::string_view text);
std::string capitalised(std::string text);
std::string first_line(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// "a, b or c". Past `most` items: "a, b and 7 more".
std::string listed(std::vector<std::string> items, std::string_view conjunction = "and",
                   std::size_t most = 8);

/// Letters of any script, digits and '_'.
bool fits_a_name(char byte);
bool is_identifier(std::string_view text);

/// "did you mean 'x'?" if a name is close to `typed`, else the list of valid names.
std::string suggest_name(std::string_view typed, const std::vector<std::string>& valid);

/// Users' text made safe to print: control characters become visible escapes.
std::string printable(std::string_view text);

/// The same for each of its lines, which are indented from the second on.
std::string printable_lines(std::string_view text);

std::string format_bytes(Index bytes);             ///< "1.5 GiB"
std::string format_seconds(double seconds);        ///< "45.9 us"
std::string format_rate(double bytes_per_second);  ///< "3228 GB/s"

/// Three significant digits, and all digits before the point.
std::string format_number(double value);

}  // namespace kapbench
