#pragma once

#include <atomic>

#include "compile/toolchain.hpp"

namespace kapbench::compile {

/// The compiler's command lines for one source, with their output in `folder`. Each throws CompileError.
class Invocation {
 public:
  /// Throws BadParameter for a flag that cannot be passed on safely.
  Invocation(const Request& request, std::filesystem::path folder, const std::atomic<bool>& is_cancelled);

  const std::string& name() const { return toolchain_.name; }
  /// For what is of no use afterwards.
  std::filesystem::path scratch() const { return folder_ / "scratch"; }
  std::filesystem::path wrapper() const;

  // These two read the wrapper, and give the text.
  std::string preprocess() const;
  std::string to_ptx() const;

  /// Gives the assembler's report.
  std::string assemble(const std::filesystem::path& ptx) const;
  void to_library(const std::filesystem::path& file) const;

 private:
  std::string run(const std::vector<std::string>& before, const std::vector<std::string>& after) const;
  std::string nvidia_architecture() const;

  const Request& request_;
  const Toolchain& toolchain_;
  std::filesystem::path folder_;
  const std::atomic<bool>& is_cancelled_;
  std::vector<std::string> flags_;
  std::string include_path_;
};

}  // namespace kapbench::compile
