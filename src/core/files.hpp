#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string_view>

namespace kapbench {

/// Replaces the file whole or not at all: what `write` gives goes to a temporary file beside it, to the disk,
/// and then takes its name. A device or pipe is written directly. Throws OutputError, as on a full disk.
void replace_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// Whether the path leads to where standard output goes, as /dev/stdout does.
bool is_standard_output(const std::filesystem::path& path);

/// Throws InputError with the cause if `replace_file` could not write there. Leaves nothing behind.
void require_writable(const std::filesystem::path& path);

/// Also refuses a file that exists, unless `--force` was given.
void require_new_file(const std::filesystem::path& path, bool force);

/// The file that a symbolic link leads to, whether or not it exists; else the path itself.
std::filesystem::path behind_links(std::filesystem::path path);

/// Writes all of `bytes` to an open file. `path` is for the message. Throws OutputError.
void write_all(int descriptor, std::string_view bytes, const std::filesystem::path& path);

/// Makes a new name in the file's folder survive a power cut, where the file system can.
void sync_folder_of(const std::filesystem::path& path);

}  // namespace kapbench
