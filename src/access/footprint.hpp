#pragma once

#include "access/plan.hpp"

namespace kapbench::access {

/// The exact number of aligned lines of `line_elements` elements that a launch touches. Regular layouts are
/// counted by arithmetic; others take a bit for each element in their range. Throws TooIrregular.
Index distinct_lines(const Plan& plan, Index line_elements);

}  // namespace kapbench::access
