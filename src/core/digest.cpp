#include "core/digest.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "core/arithmetic.hpp"
#include "core/hash.hpp"

namespace kapbench {

std::string digest(std::string_view bytes) {
  std::uint64_t high = hash(bytes.size(), 1);
  std::uint64_t low = hash(bytes.size(), 2);
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min<std::size_t>(8, bytes.size() - at));
    high = hash(high ^ word, 1);
    low = hash(low + word, 2);
  }
  return fmt::format("{:016x}{:016x}", high, low);
}

std::string file_digest(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  std::ifstream file(path, std::ios::binary);
  if (!file) return {};
  std::string blocks;
  std::string block(64 * kib, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    blocks += digest(std::string_view(block).substr(0, file.gcount()));
  return digest(blocks);
}

}  // namespace kapbench
