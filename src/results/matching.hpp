#pragma once

#include <string>
#include <vector>

#include "results/analysis.hpp"

namespace kapbench {

struct DevicePair {
  std::size_t base = 0;
  std::size_t now = 0;
};

/// Pairs each of the new result's devices with the same one, or one of its kind, or one of its backend. If
/// the results have no backend in common, each is paired with the base's first.
std::vector<DevicePair> pair_devices(const Analysis& base, const Analysis& now);

struct CasePair {
  const CaseResult* base = nullptr;
  const Sheet* sheet = nullptr;  ///< the new case's
  const Sheet::Row* row = nullptr;
};

struct UnmatchedCase {
  const CaseResult* result = nullptr;
  std::string reason;  ///< if the other side has a case of that name: "steps changed from 8192 to 4096"
};

struct MatchedCases {
  std::vector<CasePair> pairs;  ///< in the new result's order
  std::vector<UnmatchedCase> only_in_base;
  std::vector<UnmatchedCase> only_in_new;
};

/// By experiment, pattern and the parameters as asked, whatever `full`, `auto` or a relative size came to.
MatchedCases match_cases(std::span<const Sheet> base, std::span<const Sheet> now);

}  // namespace kapbench
