#pragma once

// What trials do to a report's estimates.

#include "explain/patch/trials.hpp"

namespace kapbench::explain::patch {

/// Whether the edit keeps the outputs, and gains enough on the time of `original` to be offered.
bool is_worthwhile(const Trial& trial, const KernelReport& original);

/// Within the model's error a padding is the plainer edit, so it goes before a swizzle that is hardly faster.
inline bool padding_wins(double padded_seconds, double swizzled_seconds) {
  constexpr double near_tie = 1.02;
  return padded_seconds <= near_tie * swizzled_seconds;
}

/// Before any trial: where all of an array of small structures is moved, aligning them gives the counts that
/// splitting the array would, and so takes that estimate's place.
void prefer_alignment(const Candidate& candidate, const kernel::Launch& launch, KernelReport& report);

/// Gives the accesses the counts of a fix that has helped, and withdraws one that has not, with its advice.
void correct_estimates(const Trial& trial, KernelReport& report);

/// Puts the edit among the advice, in the place of an estimate of its kind.
void offer(const Trial& trial, std::string diff, KernelReport& report);

}  // namespace kapbench::explain::patch
