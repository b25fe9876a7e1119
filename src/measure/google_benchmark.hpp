#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kapbench {

/// Which of the names a filter selects: an extended regular expression that may match anywhere in a name,
/// or with `-` before it the opposite. Throws InputError if it is not one.
std::vector<bool> filter_names(const std::vector<std::string>& names, const std::string& filter);

/// Gives the seconds of one sample, or 0 if it takes none. Must not throw.
using TakeSample = std::function<double()>;

/// Repeats each benchmark, with all repetitions in random order, and returns each one's samples.
std::vector<std::vector<double>> run_interleaved(const std::vector<TakeSample>& benchmarks, int repetitions);

}  // namespace kapbench
