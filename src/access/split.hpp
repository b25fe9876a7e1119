#pragma once

#include "access/expression.hpp"
#include "access/sum.hpp"

namespace kapbench::access {

/// Splits an expression into a part for each coordinate, by rules that hold at every point of the launch.
/// Coordinates for which no rule proves that, or at which evaluation could fail, come back tangled.
Sum split(const Expression& expression, const Scope& scope);

}  // namespace kapbench::access
