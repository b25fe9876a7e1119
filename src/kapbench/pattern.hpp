#pragma once

// All that a pattern's file needs. docs/architecture.md shows how to write one.

#include <algorithm>

#include "core/text.hpp"
#include "team/add_up.hpp"
#include "team/cache_hints.hpp"
#include "team/constants.hpp"
#include "team/library/library.hpp"
#include "team/prefetch.hpp"
#include "team/squares.hpp"
#include "team/steps.hpp"
#include "team/stores.hpp"
#include "team/sums.hpp"
#include "team/team_workload.hpp"
#include "team/tour.hpp"
