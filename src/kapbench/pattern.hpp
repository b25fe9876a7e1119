#pragma once

// All that a pattern's file needs. docs/architecture.md shows how to write one.

#include <algorithm>

#include "device/constants.hpp"
#include "device/library.hpp"
#include "device/prefetch.hpp"
#include "device/steps.hpp"
#include "device/sums.hpp"
#include "device/team_workload.hpp"
