#include "core/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <ostream>
#include <random>
#include <utility>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/text.hpp"

namespace kapbench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error) {
  throw OutputError(fmt::format("cannot write '{}': {}", printable(path.string()), std::strerror(error)));
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// Renaming onto something like /dev/null would destroy it.
bool is_device_or_pipe(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

/// What is written to it reaches `path` on `commit`, and is otherwise discarded.
class Replacement : public std::streambuf {
 public:
  explicit Replacement(fs::path path) : path_(std::move(path)), buffer_(256 * kib) {
    setp(buffer_.data(), buffer_.data() + buffer_.size());
    if (is_device_or_pipe(path_)) {
      descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
      if (descriptor_ < 0) fail(path_, errno);
      return;
    }
    target_ = behind_links(path_);  // renaming onto a link would leave its target stale
    struct stat old {};
    const bool exists = ::stat(target_.c_str(), &old) == 0;
    if (!exists && (errno != ENOENT || !target_.has_filename())) fail(path_, errno);
    if (exists && S_ISDIR(old.st_mode)) fail(path_, EISDIR);
    if (exists && ::access(target_.c_str(), W_OK) != 0) fail(path_, errno);
    // Not the process's number, which repeats among the nodes that share a file system.
    std::random_device random;
    temporary_ = folder_of(target_) / fmt::format(".kapbench-{:08x}{:08x}.tmp", random(), random());
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail(path_, errno);
    if (exists) ::fchmod(descriptor_, old.st_mode & 0777U);
  }

  ~Replacement() override {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  void commit() {
    drain();
    if (temporary_.empty()) return;
    // A network file system may report a full disk or quota only at these two calls.
    if (::fsync(descriptor_) != 0 || ::close(std::exchange(descriptor_, -1)) != 0) fail(path_, errno);
    if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail(path_, errno);
    temporary_.clear();
    sync_folder_of(target_);
  }

 protected:
  int_type overflow(int_type letter) override {
    drain();
    if (letter != traits_type::eof()) sputc(traits_type::to_char_type(letter));
    return traits_type::not_eof(letter);
  }

 private:
  void drain() {
    write_all(descriptor_, {pbase(), static_cast<std::size_t>(pptr() - pbase())}, path_);
    setp(pbase(), epptr());
  }

  fs::path path_;
  fs::path target_;
  fs::path temporary_;
  std::vector<char> buffer_;
  int descriptor_ = -1;
};

}  // namespace

fs::path behind_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int followed = 0; fs::is_symlink(path, ignored); ++followed) {
    if (followed == most_links) fail(path, ELOOP);
    path = folder_of(path) / fs::read_symlink(path, ignored);
  }
  return path;
}

void write_all(int descriptor, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(path, errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void sync_folder_of(const fs::path& path) {
  const int descriptor = ::open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  Replacement replacement(path);
  std::ostream out(&replacement);
  out.exceptions(std::ios::badbit);  // or the stream would swallow the OutputError
  write(out);
  replacement.commit();
}

bool is_standard_output(const fs::path& path) {
  struct stat file {};
  struct stat output {};
  return ::stat(path.c_str(), &file) == 0 && ::fstat(STDOUT_FILENO, &output) == 0 &&
         file.st_dev == output.st_dev && file.st_ino == output.st_ino;
}

void require_writable(const fs::path& path) {
  try {
    if (!is_device_or_pipe(path)) {
      const Replacement trial(path);
    } else if (::access(path.c_str(), W_OK) != 0) {
      fail(path, errno);
    }
  } catch (const OutputError& error) {
    throw InputError(error.what());
  }
}

void require_new_file(const fs::path& path, bool force) {
  std::error_code ignored;
  if (!force && fs::is_regular_file(path, ignored)) {
    throw InputError(fmt::format("'{}' exists; choose another name, or replace it with --force",
                                 printable(path.string())));
  }
  require_writable(path);
}

}  // namespace kapbench
