#include "explain/patch/edits/loops.hpp"

#include <gmock/gmock.h>

#include "core/text.hpp"
#include "explain/patch/edits/thread_indexing.hpp"
#include "explain/patch/edits/value_range.hpp"
#include "explain/patch/parsed_kernel.hpp"

namespace kapbench::explain::patch::test {
namespace {

using ::testing::HasSubstr;

class Loops : public WithParser {
 protected:
  std::string unrolled(const std::string& body, int factor = 8) {
    const std::optional<TextEdit> edit = unroll(*loops_in(parse_body(body).body()).back(), factor);
    return edit ? text_after({*edit}) : "";
  }
  std::optional<Index> trips(const std::string& head) {
    const KernelSource& source = parse_body("int i; for (" + head + ") {}");
    return trip_count_of(*loops_in(source.body())[0], source);
  }
};

TEST_F(Loops, GetAPragmaInTheMannerOfTheirFile) {
  EXPECT_THAT(unrolled("\tfor (;;) {}\r"), HasSubstr("\n\t#pragma unroll 8\r\n\tfor"));
  EXPECT_THAT(unrolled("#pragma unroll\n  for (;;) {}\n  for (;;) {}"),
              HasSubstr("\n#pragma unroll 8\n  for"));
  EXPECT_THAT(unrolled("if (n) for (;;) {}"), HasSubstr("if (n) _Pragma(\"unroll 8\") for"));
}

TEST_F(Loops, HaveOnlyASmallerFactorReplaced) {
  EXPECT_THAT(unrolled("#pragma unroll 1  // why\nfor (;;) {}"), HasSubstr("#pragma unroll 8  // why\nfor"));
  EXPECT_THAT(unrolled("#pragma unroll 16\nfor (;;) {}", 0), HasSubstr("#pragma unroll\nfor"));
  for (const std::string pragma :
       {"#pragma unroll 8", "#pragma unroll", "#pragma unroll N", "_Pragma(\"unroll 2\")"})
    EXPECT_EQ(unrolled(pragma + "\nfor (;;) {}"), "") << pragma;
}

TEST_F(Loops, HaveATripCountIfTheirHeadIsConstant) {
  EXPECT_EQ(trips("int j = 1; j < 10; j += 4"), 3);
  EXPECT_EQ(trips("i = 0; i <= 8; i++"), 9);
  EXPECT_EQ(trips("int j = 0; j < n; ++j"), std::nullopt);
  EXPECT_EQ(trips("int j = 1; j < 8; j *= 2"), std::nullopt);
}

TEST_F(Loops, BoundTheirCounter) {
  const auto most = [&](const std::string& head, const std::string& statement = "") -> std::optional<Index> {
    const KernelSource& source =
        parse_body("int i; for (" + head + ") { " + statement + "; out[i * 2 + 1] = 0; }");
    const std::optional<ValueRange> range =
        range_of(*index_of(*source.body().all("subscript_expression").back()), source, {8}, {});
    return range ? std::optional(range->most) : std::nullopt;
  };
  EXPECT_EQ(most("i = 0; i < 10; i += 4"), 17);
  EXPECT_EQ(most("int i = threadIdx.x; i + 2 <= 12; i += blockDim.x"), 21);
  EXPECT_EQ(most("i = 0; i < 10; ++i", "i += n"), std::nullopt);
  for (const std::string head : {"i = 0; i < n; ++i", "i = n; i < 10; ++i", "; i < 10; ++i",
                                 "i = 0; i < 10; i += n", "i = 0; n < 10; ++i"})
    EXPECT_EQ(most(head), std::nullopt) << head;
}

class ThreadIndexing : public WithParser {};

TEST_F(ThreadIndexing, AllowsOtherBlocksOnlyForAGlobalIndex) {
  const std::string index = "const int i = threadIdx.x + n + (size_t)blockDim.x * blockIdx.x; ";
  EXPECT_TRUE(uses_only_global_index(parse_body(index + "out[i] = threadIdx.y;"), 'x'));
  EXPECT_FALSE(uses_only_global_index(parse_body(index), 'y'));
  for (const std::string use :
       {"threadIdx.x", "blockIdx.x * 256 + threadIdx.x", "gridDim.x", "size(blockDim)", "LANE",
        "blockIdx.x * blockDim.x * 2 + threadIdx.x", "blockIdx.x * blockDim.x - threadIdx.x"})
    EXPECT_FALSE(uses_only_global_index(
        parse_body(replace_all(index + "out[i] = USE;", "USE", use), "#define LANE threadIdx.x"), 'x'))
        << use;
}

TEST_F(ThreadIndexing, AllowsOtherGridsOnlyForALoopThatCarriesNothing) {
  const auto is_resizable = [&](const std::string& statement, const std::string& rest = "") {
    return is_grid_stride_loop(parse_body(
        "int first = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x, sum = 0, a[2];\n"
        "for (int i = first; i < n; i += step) { " +
            statement + "; }" + rest,
        "__device__ void bump(int& x) { ++x; }"));
  };
  EXPECT_TRUE(is_resizable("float x = in[i]; x *= n; out[i] = sqrtf(x + n)"));
  for (const std::string statement :
       {"out[i] = sum += in[i]", "out[i] = first", "out[i] = step", "out[i] = ++a[0]", "*out++ = 1",
        "if (in[i]) break", "bump(sum)", "++i", "out[i] = threadIdx.x"})
    EXPECT_FALSE(is_resizable(statement)) << statement;
  EXPECT_FALSE(is_resizable("out[i] = 1", "atomicAdd(out, 1);"));
}

}  // namespace
}  // namespace kapbench::explain::patch::test
