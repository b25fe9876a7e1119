#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kapbench {

/// 32 hexadecimal digits that tell contents apart. They are the same in every build, and no defence against
/// forgery.
std::string digest(std::string_view bytes);

/// Empty if the file cannot be read.
std::string file_digest(const std::filesystem::path& path);

}  // namespace kapbench
