#pragma once

#include <iosfwd>
#include <vector>

#include "run/prepare.hpp"

namespace kapbench {

/// A line for each of the plan's cases at `positions`, then the totals. Gives whether one has failed.
bool print_dry_run(std::ostream& out, Backend& backend, const Plan& plan,
                   const std::vector<std::size_t>& positions, Preparations& preparations);

}  // namespace kapbench
