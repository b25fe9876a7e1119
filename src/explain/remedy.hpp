#pragma once

#include <vector>

#include "explain/survey.hpp"
#include "model/relayout.hpp"
#include "model/tally.hpp"

namespace kapbench::access {

/// A new layout of a scratch array, and what the requests would cost in it.
struct Remedy {
  Relayout of_bytes;
  Tally all = {};
  std::vector<Tally> by_access = {};

  Relayout for_width(int element_bytes) const { return of_bytes.in_runs_of(element_bytes); }
};

/// The best padding and the best swizzle, the better first, where they lessen the bank conflicts of these
/// accesses to one array and keep every access aligned and contiguous. The best has the mildest worst
/// request, then the fewest wavefronts in all, and then takes the least room.
std::vector<Remedy> find_remedies(const std::vector<Survey>& accesses, const Architecture& architecture);

}  // namespace kapbench::access
