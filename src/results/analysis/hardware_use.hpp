#pragma once

#include <string>
#include <utility>
#include <vector>

#include "results/record/result.hpp"

namespace kapbench::results {

/// Titles with their cells, the same titles for every case. A cell is empty where the case has no such
/// figure.
using Cells = std::vector<std::pair<std::string, std::string>>;

/// A kernel's registers, spills, shared memory and occupancy.
Cells resource_cells(const CaseResult& result);

Cells counter_cells(const CaseResult& result);

/// "8.39M"
std::string short_count(Index count);

}  // namespace kapbench::results
