#include "explain/patch/edits/loops.hpp"
#include "explain/patch/parsed_kernel.hpp"

namespace kapbench::explain::patch::test {
namespace {

class KernelSources : public WithParser {
 protected:
  static std::optional<Index> last_size_in(const KernelSource& source) {
    return source.value_of(*source.body().all("array_declarator").back()->child("size"));
  }
};

TEST_F(KernelSources, WorkOutSizesFromMacrosConstantsAndTemplateArguments) {
  const std::string text =
      "#define W (1 << 3)  // eight\nconstexpr int H = W + 1;\n"
      "template <class T, int N>\n__global__ void k() { const unsigned M = N * 2u; T a[H * M + P]; }";
  EXPECT_EQ(last_size_in(parse(text, "_Z1kIfLi5EEvv", {{"P", "7"}})), 97);
  EXPECT_EQ(last_size_in(parse(text, "_Z1kIfLi5EEvv")), std::nullopt);
}

TEST_F(KernelSources, GiveNoValueForAVariableOrACycle) {
  EXPECT_EQ(last_size_in(parse_body("int m = 4; float a[m];")), std::nullopt);
  EXPECT_EQ(last_size_in(parse_body("float a[A];", "#define A B\n#define B A")), std::nullopt);
  EXPECT_EQ(last_size_in(parse_body("float a[4 / 0];")), std::nullopt);
}

TEST_F(KernelSources, TellAVariableFromOneThatHidesIt) {
  const KernelSource& source = parse_body("int a = 0;\nout[a] = 1;\n{ out[a] = 2;\nint a = 3; out[a] = 4; }");
  const Nodes uses = source.uses_of(*source.names("a")[0]).value();
  ASSERT_EQ(uses.size(), 2);
  EXPECT_EQ(uses[1]->line, 5);
}

TEST_F(KernelSources, KnowNotAllUsesIfAMacroHasOne) {
  const std::string macros = "#define FIRST a[0]\n#define INDIRECT FIRST\n#define OWN(a) a[0]";
  const auto is_known = [&](const std::string& use) {
    const KernelSource& source = parse_body("float a[4]; *out = " + use + ";", macros);
    return source.uses_of(*source.body().names("a")[0]).has_value();
  };
  EXPECT_FALSE(is_known("INDIRECT"));
  EXPECT_TRUE(is_known("OWN(out)"));
}

TEST_F(KernelSources, FindPrototypesUnlessTheKernelIsOverloaded) {
  const std::string text = "__global__ void k(float* a) {}\n__global__ void k(float*);\n";
  EXPECT_EQ(parse(text).kernel_declarations().size(), 2);
  EXPECT_EQ(parse(text + "__global__ void k(int* a) {}").kernel_declarations().size(), 1);
}

TEST_F(KernelSources, FollowAPragmaBeforeABodyWithoutBraces) {
  for (const std::string head : {"for (int t = 0; t < n; ++t)  // turns", "if (n)\r", "if (n) {} else"}) {
    const KernelSource& source =
        parse_body(head + "\n  #pragma unroll 4\nfor (int j = 0; j < 8; ++j) out[j] = 1;");
    const Node& loop = *source.body().all("for_statement").back();
    EXPECT_EQ(loop.line, 5);
    EXPECT_FALSE(unroll(loop, 8)) << "it would get a second pragma";
  }
  EXPECT_TRUE(unroll(*parse_body("if (n)\nfor (;;) {}").body().all("for_statement")[0], 8));
}

TEST_F(KernelSources, RefuseAKernelThatTheParserCannotFollow) {
  EXPECT_THROW(parse_body("EACH(i, n) DO out[i] = 1 END"), std::runtime_error);
  EXPECT_THROW(parse_body("*out = " + std::string(5000, '(') + "1" + std::string(5000, ')') + ";"),
               std::runtime_error);
  EXPECT_NO_THROW(
      parse_body("__shared__ __align__(16) float a[4]; _Pragma(\"unroll\") for (;;) {}", "\xef\xbb\xbf"));
}

}  // namespace
}  // namespace kapbench::explain::patch::test
