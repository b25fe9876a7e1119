#pragma once

#include <gtest/gtest.h>

#include "explain/patch/source/text_edit.hpp"

namespace kapbench::explain::patch::test {

/// For tests of the source's syntax, which need no compiler.
class WithParser : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!why_no_parser().empty()) GTEST_SKIP() << why_no_parser();
  }

  /// Parses a file with the kernel `k`, whose head is on one line.
  const KernelSource& parse(const std::string& text, const std::string& symbol = "k",
                            const std::map<std::string, std::string>& defines = {}) {
    texts_ = {{"/k.cu", text}};
    const auto line = std::count(text.begin(), text.begin() + static_cast<Index>(text.find(" k(")), '\n') + 1;
    return source_.emplace(
        texts_, defines,
        kernel::CompiledKernel{.symbol = symbol, .defined_at = "k.cu:" + std::to_string(line)});
  }
  const KernelSource& parse_body(const std::string& statements, const std::string& preamble = "") {
    return parse(preamble + "\n__global__ void k(float* out, const int* in, int n) {\n" + statements +
                 "\n}\n");
  }

  std::string text_after(const TextEdits& edits) const {
    EXPECT_TRUE(are_compatible(edits));
    return edited(texts_, edits).at("/k.cu");
  }

 private:
  FileTexts texts_;
  std::optional<KernelSource> source_;
};

}  // namespace kapbench::explain::patch::test
