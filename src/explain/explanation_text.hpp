#pragma once

#include <string>

#include "explain/explanation.hpp"

namespace kapbench::access {

/// The explanation for a terminal: the count, a picture, the cause and the remedies.
std::string to_text(const Question& question, const Explanation& explanation);

}  // namespace kapbench::access
