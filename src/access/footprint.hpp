#pragma once

#include "access/plan.hpp"

namespace kapbench::access {

/// The exact number of distinct elements that a launch touches. Regular layouts are counted by arithmetic;
/// parts that overlap irregularly take a bit for each element in their range. Throws TooIrregular.
Index distinct_elements(const Plan& plan);

}  // namespace kapbench::access
