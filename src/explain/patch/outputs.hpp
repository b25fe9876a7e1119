#pragma once

// What a launch leaves in its arrays, so that an edited kernel can be held against the original.

#include <array>
#include <map>
#include <optional>

#include "explain/interpreter/program/program.hpp"

namespace kapbench::explain::patch {

struct Outputs {
  static constexpr Index piece_bytes = 128;
  /// The exclusive or of a piece's bytes with those that it started with.
  using Change = std::array<std::byte, piece_bytes>;

  /// By the array's name, the pieces that have changed, in order.
  std::map<std::string, std::vector<std::pair<Index, Change>>> changes = {};
  Index clusters = 0;  ///< how many have run, in the order of a BlockSample
  bool is_complete = false;
  Index work = 0;  ///< as Interpreter::work counts it
};

/// These two run the blocks on one thread. They give nothing for a kernel that has a fault there or cannot
/// be followed, and for blocks that depend on each other and do not all end within five times the work.
std::optional<Outputs> outputs_within(const Program& program, Index work);
std::optional<Outputs> outputs_of_sample(const Program& program, Index clusters, Index most_work);

/// Whether they are the same, bit for bit. It is false if neither has changed anything, as that shows
/// nothing.
bool are_same(const Outputs& one, const Outputs& other);
/// The same for launches of different shapes, whose samples cover different elements. Unless both are
/// complete, only the bytes that both have changed are compared.
bool agree(const Outputs& one, const Outputs& other);

}  // namespace kapbench::explain::patch
