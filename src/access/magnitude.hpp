#pragma once

#include <vector>

#include "access/expression.hpp"

namespace kapbench::access {

/// For each node, a rough bound that its absolute value does not pass anywhere in the launch.
std::vector<double> magnitudes(const Expression& expression, const Point& extents);

}  // namespace kapbench::access
