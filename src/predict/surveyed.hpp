#pragma once

#include "predict/profile.hpp"
#include "results/file/result.hpp"

namespace kapbench::predict {

/// Of the result's first GPU. A figure that it has no case for is 0. Throws InputError if it has no GPU.
Profile profile_from_survey(const Result& result);

}  // namespace kapbench::predict
