#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "access/expression.hpp"
#include "core/hash.hpp"

namespace kapbench::access {

/// Seeded numbers that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  Index below(Index limit) { return static_cast<Index>(hash(rolls_++, seed_) % limit); }

  template <class T>
  T pick(const std::vector<T>& options) {
    return options[below(std::ssize(options))];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t rolls_ = 0;
};

template <class Visit>
void for_each_point(const Scope& scope, Visit visit) {
  for (Index team = 0; team < scope.teams; ++team) {
    for (Index step = 0; step < scope.steps; ++step) {
      for (Index thread = 0; thread < scope.team_size; ++thread) visit(Point{thread, team, step});
    }
  }
}

inline Scope random_scope(Dice& dice) {
  return {dice.pick<Index>({1, 4, 7, 8, 16}), dice.pick<Index>({1, 2, 4, 5}),
          dice.pick<Index>({1, 3, 8, 13})};
}

/// Like the indices of real kernels, with constants that make the rules of the split apply, or just fail to.
inline std::string random_index(Dice& dice, int depth) {
  const auto constant = [&] {
    return std::to_string(dice.pick<Index>({1, 2, 3, 4, 7, 8, 15, 16, 24, 32, 64, 100}));
  };
  if (depth == 0) {
    return dice.pick<std::string>({"thread", "team", "step", constant(), "(team * team_size + thread)",
                                   "(step * team_size + thread)", "(team * steps + step)"});
  }
  const std::string left = random_index(dice, depth - 1);
  const std::string right = random_index(dice, static_cast<int>(dice.below(depth)));
  switch (dice.below(12)) {
    case 0:
    case 1:
    case 2:
      return "(" + left + " * " + constant() + " + " + right + ")";
    case 3:
    case 4:
    case 5:
      return "(" + left + dice.pick<std::string>({" / ", " % ", " & ", " & ~", " + ", " - ", " * -"}) +
             constant() + ")";
    case 6:
      return "(" + left + dice.pick<std::string>({" << ", " >> "}) + std::to_string(dice.below(6)) + ")";
    case 7:
      return "(" + left + " << 4" + dice.pick<std::string>({" | ", " ^ "}) + right + ")";
    case 8:
      return dice.pick<std::string>({"min(", "max("}) + left + ", " + right + ")";
    case 9:
      return "(" + left + dice.pick<std::string>({" < ", " <= ", " > ", " >= ", " == "}) + constant() +
             " ? " + right + " : " + random_index(dice, 0) + ")";
    case 10:
      return dice.pick<std::string>(
          {"(hash(" + left + ") % 50)", "(~" + left + ")", "(!" + left + ")", "(-" + left + ")"});
    default:
      return "(" + left + dice.pick<std::string>({" - ", " * ", " / ", " % ", " & ", " && ", " || "}) +
             right + ")";
  }
}

}  // namespace kapbench::access
