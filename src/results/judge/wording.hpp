#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/arithmetic.hpp"

namespace kapbench {

/// A smaller fraction rounds to 0.0%.
inline constexpr double imperceptible = 0.0005;

/// "<0.1%", "0.4%", "12%".
std::string format_percent(double fraction);

/// "1 case", "3 cases".
std::string counted(std::size_t count, std::string_view noun);

/// "1 to 2", or just "1" if they are the same.
std::string from_to(const std::string& low, const std::string& high);

/// "0, 2 to 5 and 9", of numbers in rising order.
std::string listed_ranges(const std::vector<Index>& numbers);

/// "3.7 times as fast as", "2% to 9% slower than". The bounds are how many times as fast, and are positive.
std::string speed_phrase(double low, double high);

/// Appends it unless it is there.
void add_once(std::vector<std::string>& items, const std::string& item);

}  // namespace kapbench
