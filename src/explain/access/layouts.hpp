#pragma once

#include "explain/access/access_report.hpp"

namespace kapbench::explain {

/// A padding or a swizzle of an array in shared memory, and what the requests would cost with it.
struct Layout {
  Relayout of_bytes;  ///< it moves bytes, so that it serves accesses of every width
  Tally all = {};
  std::vector<Tally> by_access = {};

  const char* kind() const { return of_bytes.flips.empty() ? "padding" : "swizzle"; }
  Relayout for_width(int element_bytes) const { return of_bytes.in_runs_of(element_bytes); }
};

/// Finds the best padding and the best swizzle that lessen the bank conflicts of these accesses to one array,
/// and keep every access aligned and contiguous. The best has the mildest worst request, then the fewest
/// wavefronts in all, and then takes the least room.
///
/// `requests` stand for each access's. The layouts are offered to the accesses as by `offer_fix`, and
/// returned, the better first. If the length of the array's rows is given, only their padding is.
std::vector<Layout> offer_layouts(const std::vector<AccessReport*>& accesses,
                                  const std::vector<std::vector<WeightedRequest>>& requests,
                                  const std::string& array, const Architecture& rules, double most_left,
                                  std::optional<Index> row_bytes = {});

}  // namespace kapbench::explain
