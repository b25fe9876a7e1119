#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/arithmetic.hpp"

namespace kapbench {

std::string lower_case(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// "did you mean 'x'?" if a name is close to `typed`, else the list of valid names.
std::string suggest_name(std::string_view typed, const std::vector<std::string>& valid);

/// Users' text made safe to print: control characters become visible escapes.
std::string printable(std::string_view text);

std::string format_bytes(Index bytes);             ///< "1.5 GiB"
std::string format_seconds(double seconds);        ///< "45.9 us"
std::string format_rate(double bytes_per_second);  ///< "3228 GB/s"

/// Three significant digits, and all digits before the point.
std::string format_number(double value);

}  // namespace kapbench
