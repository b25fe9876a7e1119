#include "explain/patch/edited_copy.hpp"

#include <fstream>

#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "kernel/compile/cache.hpp"
#include "kernel/compile/shell.hpp"

namespace kapbench::explain::patch {
namespace {

namespace fs = std::filesystem;

fs::path under(const fs::path& root, const fs::path& absolute) { return root / absolute.relative_path(); }

fs::path root_for(const kernel::Source& source, const FileTexts& texts) {
  std::string parts;
  for (const auto& [file, text] : texts) parts += digest(file.string()) + digest(text);
  for (const fs::path& folder : source.include) parts += digest(folder.string());
  return kernel::cache_home() / "kernels" / ("edited-" + digest(parts));
}

/// An include by an absolute path has to find the copy too.
std::string with_paths_under(const fs::path& root, std::string text, const FileTexts& texts) {
  for (const auto& [file, ignored] : texts)
    text = replace_all(std::move(text), '"' + file.string() + '"', '"' + under(root, file).string() + '"');
  return text;
}

/// The folder appears whole or not at all. Of two processes that make it, the second gives way.
void write_copy(const fs::path& root, const kernel::Source& source, const FileTexts& texts) {
  const kernel::TemporaryFolder draft(kernel::Cache().new_folder());
  std::error_code error;
  for (const fs::path& folder : source.include) fs::create_directories(under(draft.path(), folder), error);
  for (const auto& [file, text] : texts) {
    const fs::path copy = under(draft.path(), file);
    fs::create_directories(copy.parent_path(), error);
    if (!(std::ofstream(copy, std::ios::binary) << with_paths_under(root, text, texts) << std::flush))
      fail_to_write(copy, errno);
  }
  fs::rename(draft.path(), root, error);
  if (error && !fs::exists(root)) fail_to_write(root, error.value());
}

}  // namespace

kernel::Source edited_copy(kernel::Source source, const FileTexts& texts) {
  const fs::path root = root_for(source, texts);
  std::error_code is_missing;
  fs::last_write_time(root, fs::file_time_type::clock::now(), is_missing);
  if (is_missing) write_copy(root, source, texts);
  std::vector<fs::path> folders;
  folders.reserve(2 * source.include.size());
  for (const fs::path& folder : source.include) folders.insert(folders.end(), {under(root, folder), folder});
  source.include = std::move(folders);
  source.file = under(root, source.file);
  return source;
}

}  // namespace kapbench::explain::patch
