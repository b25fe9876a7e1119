#pragma once

#include <optional>
#include <string>

#include "explain/advice/source_map.hpp"

namespace kapbench::explain {

// clang-format off
enum class AdviceKind {
  padding, swizzle, axes, split, alignment, vector_width, loads_in_flight, reuse, small_grid, partial_warps,
  occupancy, divergence, local_memory, spills, constant_memory, atomics
};
// clang-format on

/// What to change in a kernel or its launch, and what that would gain.
struct Advice {
  AdviceKind kind;
  SourceLine place;
  std::string message;  ///< what is slow, and then what to do, in whole sentences
  /// The case's time with the advice followed. There is none if the model cannot tell.
  std::optional<double> predicted_seconds = {};
  std::string array = {};  ///< the array that it is about, if there is one
  std::string patch = {};  ///< a unified diff that follows the advice, if it was tried and has one
  bool was_tried = false;  ///< the change was made and run, and the time above is its own
};

/// Advice is given only if it leaves at most this share of the time.
inline constexpr double worthwhile_share = 0.97;

}  // namespace kapbench::explain
