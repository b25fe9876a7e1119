#pragma once

// Why one side of a claim is the slower, from what a result has beside its times: `explain`'s account of a
// user's kernel, or else what one request costs and how many loads are in flight.
//
// A cause is named only if it points the same way as the measurement.

#include <string>
#include <vector>

#include "results/judge/answers.hpp"

namespace kapbench::results {

/// The answer's decided judgements with that verdict whose sides clearly differ, the furthest apart first.
std::vector<const Judgement*> clear_differences(const Answer& answer, Verdict verdict);

/// A few sentences on the largest of those differences for which a cause is known, or else nothing. If the
/// claim's author has said why, only `explain` has more to add.
std::string cause_of_difference(const Answer& answer, Verdict verdict);

/// "shared memory's banks", for a limit of the time model.
std::string limit_in_words(const std::string& limit);

}  // namespace kapbench::results
