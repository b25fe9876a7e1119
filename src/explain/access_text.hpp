#pragma once

#include <string>

#include "explain/survey.hpp"

namespace kapbench::access {

/// Reads "[read|write] [BYTES]: INDEX [when CONDITION]". What is left out before the colon, or with it, is
/// the opposite of `first`'s operation, and its width. Throws ExpressionError, naming `source`.
ArrayAccess other_access(const std::string& text, const ArrayAccess& first, const std::string& source);

}  // namespace kapbench::access
