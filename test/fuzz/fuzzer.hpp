#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace kapbench::fuzz {

/// Each fuzzer defines this.
void test(std::string_view input);

inline void check(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", property);
  std::abort();
}

/// A temporary file with the given bytes.
class File {
 public:
  File(const std::string& name, std::string_view bytes)
      : path_(std::filesystem::temp_directory_path() /
              ("kapbench-fuzz-" + std::to_string(::getpid()) + "-" + name)) {
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  ~File() { std::remove(path_.c_str()); }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace kapbench::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is one file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kapbench::fuzz::test({reinterpret_cast<const char*>(data), size});
  return 0;
}
