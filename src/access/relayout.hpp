#pragma once

#include <string>
#include <vector>

#include "access/architecture.hpp"
#include "access/request.hpp"

namespace kapbench::access {

/// A new place for each element of an array. No two elements share one: padding keeps their order, and a
/// swizzle flips bits only by higher bits, so it can be undone from the top.
struct Relayout {
  struct Flip {
    int shift = 1;  ///< at least 1
    Index mask = 0;
  };

  Index row = 1;
  Index padding = 0;             ///< unused elements after each row
  std::vector<Flip> flips = {};  ///< a swizzle has these instead of padding

  Index place(Index element) const;
  /// The same as an expression of `index`.
  std::string applied_to(const std::string& index) const;
  /// The elements that an array of `elements` needs afterwards.
  Index size_for(Index elements) const;
};

struct Remedy {
  Relayout relayout;
  Index transactions = 0;  ///< of the first request
  Index conflicts = 0;     ///< requests that still have one
};

/// The best padding and the best swizzle, where there is one, that free the first request of bank conflicts.
/// The best leaves the fewest conflicts in the other requests, and then takes the least room.
std::vector<Remedy> find_remedies(const std::vector<Request>& requests, const Architecture& architecture);

}  // namespace kapbench::access
