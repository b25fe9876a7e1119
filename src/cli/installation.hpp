#pragma once

#include <filesystem>

namespace kapbench::cli {

/// The folder with `configs` and `report`: share/kapbench beside the program in a build tree, else
/// ../share/kapbench. It is found from the program's own place, so that an installed tree can be moved.
inline std::filesystem::path shared_files() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path beside = folder / "share" / "kapbench";
  return std::filesystem::is_directory(beside) ? beside : folder.parent_path() / "share" / "kapbench";
}

}  // namespace kapbench::cli
