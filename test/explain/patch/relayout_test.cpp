#include "explain/patch/edits/relayout.hpp"

#include <gmock/gmock.h>

#include "core/text.hpp"
#include "explain/patch/parsed_kernel.hpp"

namespace kapbench::explain::patch::test {
namespace {

using ::testing::HasSubstr;

class Relayouts : public WithParser {
 protected:
  /// The file with the array `t` laid out anew; empty if that is refused.
  std::string rewritten(const std::string& body, const Relayout& layout = {32, 1},
                        const std::string& preamble = "") {
    const KernelSource& source = parse_body(body, "#define W 32\n" + preamble);
    const std::optional<SharedArray> array = find_shared_array(source, "t", {64});
    const std::optional<Rewrite> rewrite = array ? rewrite_layout(*array, layout, source) : std::nullopt;
    return rewrite ? text_after(rewrite->edits) : "";
  }

  const Relayout swizzle{1, 0, {{5, 31}}};
  const std::string helpers =
      "#define VECTOR(x) (reinterpret_cast<float4*>(&(x))[0])\n#define NEXT(x) (&(x))[32]\n"
      "__device__ float4 first(float* p) { return *(float4*)p; }\n__device__ float beyond(float* p) { return "
      "p[40]; }\n"
      "__device__ void set(float& x) { x = 1; }\n__device__ void clear(float& x) { (&x)[40] = 0; }\n";
};

TEST_F(Relayouts, PadTheLastExtent) {
  EXPECT_THAT(rewritten("__shared__ float u[4], t[2][8][W];"), HasSubstr("u[4], t[2][8][W + 1];"));
  EXPECT_THAT(rewritten("__shared__ float t[8][1 << 5];"), HasSubstr("t[8][(1 << 5) + 1];"));
  EXPECT_THAT(rewritten("__shared__ float t[8][W+2];", {34, 1}), HasSubstr("t[8][W+3];"));
  EXPECT_EQ(rewritten("__shared__ float t[16][16];"), "") << "its rows are not those of the layout";
}

TEST_F(Relayouts, AllowUsesThatStayWithinAnElementOrAVector) {
  for (const std::string use :
       {"t[n][0] += fabsf(t[0][n % W])", "*(float4*)&t[n][4] = {}",
        "reinterpret_cast<float2&>(t[n][2]).x = 1", "VECTOR(t[n][0]) = {}", "atomicAdd(&t[n][n], 1)",
        "set(t[n][n])", "first(&t[n][0])", "float& r = t[n][n]; r = 1"})
    EXPECT_THAT(rewritten("__shared__ float t[W][W]; " + use + ";", {32, 4}, helpers), HasSubstr("[W + 4]"))
        << use;
}

TEST_F(Relayouts, RefuseAnArrayThatIsReachedInAnyOtherWay) {
  for (const std::string use :
       {"float* p = &t[0][0]", "float* p = t[n]", "((float*)t)[n] = 1", "memset(t, 0, 4096)", "n = sizeof(t)",
        "((float4*)&t[0][0])[n] = {}", "NEXT(t[n][0]) = 1", "clear(t[n][0])", "float* p = &VECTOR(t[n][0]).x",
        "float& r = t[n][n]; (&r)[n] = 1", "load_matrix_sync(f, &t[0][0], 2 * W)", "beyond(&t[n][0])"})
    EXPECT_EQ(rewritten("__shared__ float t[W][W]; " + use + ";", {32, 4}, helpers), "") << use;
  EXPECT_EQ(rewritten("extern __shared__ float t[]; t[n] = 1;"), "");
  EXPECT_EQ(rewritten("#if A\n__shared__ float t[W][W];\n#else\n__shared__ float t[4][W];\n#endif"), "");
}

TEST_F(Relayouts, RefuseAConstantRowWhoseColumnMayBeAFlatIndex) {
  for (const std::string column : {"n", "threadIdx.x", "W"})
    EXPECT_EQ(rewritten("__shared__ float t[W][W]; if (n) t[0][" + column + "] = 1;"), "") << column;
  EXPECT_NE(rewritten("__shared__ float t[W][W]; if (n) t[0][threadIdx.x / 2] = 1;"), "");
  EXPECT_NE(rewritten("__shared__ float t[2][W][W]; t[0][n][n] = 1;"), "");
}

TEST_F(Relayouts, TellWmmaOfThePadding) {
  const std::string body = "__shared__ half t[W][W]; wmma::load_matrix_sync(f, &t[n][0], W);";
  EXPECT_THAT(rewritten(body, {32, 8}),
              HasSubstr("t[W][W + 8]; wmma::load_matrix_sync(f, &t[n][0], W + 8);"));
  EXPECT_EQ(rewritten(body, swizzle), "");
}

TEST_F(Relayouts, WidenTheRowsOfAFlatArray) {
  EXPECT_THAT(rewritten("__shared__ float t[8 * W]; const int x = threadIdx.x % W;\n"
                        "for (int j = 0; j < 4; ++j) t[x + n * W] = t[(x * W) + j];"),
              HasSubstr("t[8 * (W + 1)]; const int x = threadIdx.x % W;\n"
                        "for (int j = 0; j < 4; ++j) t[x + n * (W + 1)] = t[(x * (W + 1)) + j];"));
}

TEST_F(Relayouts, MapEveryIndexWhereAColumnMightLeaveItsRow) {
  for (const std::string column :
       {"n", "in[0]", "blockIdx.x", "j", "m", "threadIdx.x", "n % 33", "n % 4 - 1", "32"}) {
    const std::string text = rewritten(
        "  __shared__ float t[8 * W];  // a tile\n  int m = 0; if (n) m = 40;\n"
        "for (int j = 0; j < n; ++j) t[2 * W + " +
        column + "] = 1;");
    EXPECT_THAT(text, HasSubstr("t[8 * W + 8 * W / 32];  // a tile\n"
                                "  const auto t_padded = [](unsigned i) { return i + i / 32; };\n"));
    EXPECT_THAT(text, HasSubstr("t[t_padded(2 * W + " + column + ")]"));
  }
}

TEST_F(Relayouts, FollowAnArrayIntoAFunctionThatNothingElseCalls) {
  const std::string function =
      "template <int N> __device__ void fill(float* p, int x) { p[x * N + x] = 1; }\n";
  const std::string body = "constexpr int N = 32; __shared__ float t[N * N]; fill<N>(t, threadIdx.x / 2);";
  EXPECT_THAT(rewritten(body, {32, 1}, function), HasSubstr("p[x * (N + 1) + x]"));
  EXPECT_EQ(rewritten(replace_all(body, " / 2", ""), {32, 1}, function), "");
  EXPECT_EQ(rewritten(body + "fill<N>(out, 0);", {32, 1}, function), "");
  EXPECT_EQ(rewritten("constexpr int N = 32; __shared__ float t[N * N]; fill<16>(t, 0);", {32, 1}, function),
            "");
}

TEST_F(Relayouts, SwizzleColumnsByTheirRow) {
  EXPECT_THAT(rewritten("__shared__ float t[32][32]; t[n + 1][n * 2] = 1;", swizzle),
              HasSubstr("t[32][32]; t[n + 1][(n * 2) ^ ((n + 1) & 31)] = 1;"));
  EXPECT_THAT(rewritten("__shared__ float t[32][W];", swizzle), HasSubstr("t[32][(W + 31) / 32 * 32];"));
  EXPECT_EQ(rewritten("__shared__ float t[32][32]; t[n++][0] = 1;", swizzle), "");
  EXPECT_EQ(rewritten("__shared__ float t[32][48]; t[n][0] = 1;", swizzle), "");
}

TEST_F(Relayouts, MapTheColumnsOfLongRows) {
  const std::string body = "__shared__ float t[8][128]; t[n][n + 1] = 1;";
  EXPECT_THAT(rewritten(body, {32, 4}),
              ::testing::AllOf(HasSubstr("t[8][128 + 128 / 32 * 4];"), HasSubstr("t[n][t_padded(n + 1)]")));
  EXPECT_THAT(rewritten(body, {1, 0, {{3, 4}}}), HasSubstr("t[n][t_swizzled(n + 1)]"));
  EXPECT_EQ(rewritten(body, {1, 0, {{4, 12}}}), "") << "it goes by a bit of the column and one of the row";
}

TEST_F(Relayouts, RoundUpASwizzledArray) {
  EXPECT_THAT(
      rewritten("__shared__ float t[1000]; t[t[n]] = 1;", swizzle),
      ::testing::AllOf(HasSubstr("t[(1000 + 31) / 32 * 32];"), HasSubstr("t[t_swizzled(t[t_swizzled(n)])]")));
  EXPECT_THAT(rewritten("__shared__ float t[1024];", swizzle), HasSubstr("t[1024];"));
}

}  // namespace
}  // namespace kapbench::explain::patch::test
