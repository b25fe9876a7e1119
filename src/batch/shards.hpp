#pragma once

#include <vector>

#include "results/file/result.hpp"

namespace kapbench {

/// Which of the groups, given by their sizes, belong to the shard. All shards get nearly as many cases, and
/// the answer depends on nothing but the arguments.
std::vector<bool> groups_of_shard(const std::vector<Index>& sizes, const Shard& shard);

}  // namespace kapbench
