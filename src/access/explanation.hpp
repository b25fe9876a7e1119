#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/cost.hpp"
#include "access/expression.hpp"
#include "access/relayout.hpp"

namespace kapbench::access {

/// Which request of which launch is to be explained.
struct Question {
  Indexing indexing;
  Architecture architecture;
  Space space = Space::global;
  Operation operation = Operation::read;
  int element_bytes = 4;
  Point first = {};  ///< the warp's first thread
  /// How the same array is written if this is a read, and read if this is a write.
  std::optional<Indexing> other = {};
};

/// The requests of all warps of the team, over its first steps.
struct Overview {
  Index steps = 0;
  Index requests = 0;
  Index wasteful = 0;  ///< those that take more than their ideal
  Index transactions = 0;
  Index least = 0;
  Index most = 0;
  Point worst = {};          ///< the first request that takes `most`
  Index array_elements = 0;  ///< one more than the greatest index, the other index included
  std::string fault = {};    ///< the first error among the requests, which are left out if they have one
};

struct Explanation {
  Request request;
  Cost cost;
  Overview overview = {};
  std::vector<Remedy> remedies = {};  ///< only for a bank conflict
  Index remedied_requests = 0;        ///< those that the remedies were tried on
};

/// Throws ExpressionError for a fault in the request asked about.
Explanation explain(const Question& question);

}  // namespace kapbench::access
