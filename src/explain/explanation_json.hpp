#pragma once

#include <string>

#include "explain/explanation.hpp"

namespace kapbench::access {

/// As docs/explain.md describes it.
std::string explanation_json(const Question& question, const Explanation& explanation);

}  // namespace kapbench::access
