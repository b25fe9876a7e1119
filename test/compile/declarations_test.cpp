#include "compile/declarations.hpp"

#include <gmock/gmock.h>

namespace kapbench::compile {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

Declarations declared_in(const std::string& text) {
  return find_declarations("# 1 \"/usr/include/other.h\"\nvoid foreign(int x) {}\n# 1 \"mine.cu\"\n" + text,
                           [](const std::string& file) { return file == "mine.cu"; });
}

TEST(Declarations, NameTheParametersOfAnyDeclarator) {
  const Declarations found = declared_in(R"(
    namespace a::b { template <class T, int N = (3 > 2)>
    __attribute__((global)) void __attribute__((launch_bounds(256))) f(
        const T* __restrict__ in, float (*rows)[32], std::array<int, 2> pair, unsigned, int n = g(1, 2)) {
      const char* brace = "}";
    } })");
  ASSERT_EQ(found.functions.size(), 1);
  const DeclaredFunction& function = found.functions[0];
  EXPECT_EQ(function.name, "a::b::f");
  EXPECT_EQ(function.defined_at, "mine.cu:3");
  EXPECT_TRUE(function.is_kernel);
  EXPECT_THAT(function.parameters, ElementsAre("in", "rows", "pair", "", "n"));
  EXPECT_THAT(function.template_parameters, ElementsAre("T", "N"));
}

TEST(Declarations, FindVariablesMembersAndEveryFile) {
  const Declarations found = declared_in(R"(
    struct P { float x, v[3]; int id = 0; };
    __attribute__((constant)) float taps[17], scale;
    float on_the_host[4];
    int main() { return 0; })");
  EXPECT_THAT(found.variables, ElementsAre("taps", "scale"));
  EXPECT_THAT(found.members, IsSupersetOf({"x", "v", "id"}));
  EXPECT_FALSE(found.functions.at(0).is_kernel);
  EXPECT_THAT(found.files, ElementsAre("/usr/include/other.h", "mine.cu"));
}

}  // namespace
}  // namespace kapbench::compile
