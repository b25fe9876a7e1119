#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/hash.hpp"

namespace kapbench::explain {

/// A set-associative cache of lines of four sectors. A hash picks the set, which evicts its least recently
/// used.
class LineCache {
 public:
  static constexpr int line_bytes = 128;
  static constexpr int sector_bytes = 32;

  struct Line {
    std::uint64_t number = 0;
    std::uint32_t last_use = 0;
    std::uint16_t awaited_in = 0;  ///< the last batch of requests that had to wait for it
    std::uint8_t valid = 0;        ///< a bit for each sector
    std::uint8_t dirty = 0;
  };

  explicit LineCache(double bytes)
      : sets_(static_cast<std::size_t>(std::clamp(bytes / line_bytes / ways, 1.0, 1e6))),
        lines_(sets_ * ways) {}

  /// A line that was not in the cache comes back with no valid sector.
  Line& use(std::uint64_t number) {
    Line* const set = &lines_[(hash(number) >> 32U) * sets_ / (std::uint64_t{1} << 32U) * ways];
    Line* found = std::ranges::find(set, set + ways, number, &Line::number);
    if (found == set + ways)
      *(found = std::ranges::min_element(set, set + ways, {}, &Line::last_use)) = {number};
    found->last_use = ++uses_;
    return *found;
  }

 private:
  static constexpr int ways = 8;

  std::size_t sets_;
  std::vector<Line> lines_;
  std::uint32_t uses_ = 0;
};

}  // namespace kapbench::explain
