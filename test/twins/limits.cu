#include "twin.hpp"

namespace kapbench::twins {
namespace {

enum Operation { read, write, copy, triad, dot };
constexpr unsigned factor = 0x9e3779b1;

template <int Op, int N>
__global__ void stream_pieces(const uint4* __restrict__ x, const uint4* __restrict__ y, uint4* __restrict__ z,
                              int groups) {
  unsigned sum = 0;
#pragma unroll 1
  for (int group = 0; group < (Op == read || Op == dot ? groups : 1); ++group) {
    const size_t first = (static_cast<size_t>(blockIdx.x) * groups + group) * N * blockDim.x + threadIdx.x;
    uint4 a[N] = {};
    uint4 b[N] = {};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (Op != write) a[k] = x[first + k * blockDim.x];
      if (Op == triad || Op == dot) b[k] = y[first + k * blockDim.x];
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const size_t at = first + k * blockDim.x;
      const auto word = static_cast<unsigned>(4 * at) * factor;
      if (Op == read) sum += a[k].x + a[k].y + a[k].z + a[k].w;
      if (Op == dot) sum += a[k].x * b[k].x + a[k].y * b[k].y + a[k].z * b[k].z + a[k].w * b[k].w;
      if (Op == write) z[at] = {word, word + factor, word + 2 * factor, word + 3 * factor};
      if (Op == copy) z[at] = a[k];
      if (Op == triad)
        z[at] = {a[k].x + factor * b[k].x, a[k].y + factor * b[k].y, a[k].z + factor * b[k].z,
                 a[k].w + factor * b[k].w};
    }
  }
  if (Op == read || Op == dot) {
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(&z->x, sum);
  }
}

/// Every geometry that divides the arrays.
template <int Op>
Launches stream_variants(const Case& c) {
  const Index elements = c.params.number("size") / 16;
  Launches launches;
  for (const auto& variant :
       {std::pair{1, &stream_pieces<Op, 1>}, {2, &stream_pieces<Op, 2>}, {4, &stream_pieces<Op, 4>}}) {
    for (const int threads : {128, 256, 512, 1024}) {
      for (const int groups : {1, 2, 4}) {
        const Index piece = variant.first * threads * groups;
        if (elements % piece != 0 || (groups > 1 && Op != read && Op != dot)) continue;
        launches.push_back([=] {
          variant.second<<<elements / piece, threads, 0, c.stream>>>(c.array<uint4>(0), c.array<uint4>(1),
                                                                     c.array<uint4>(2), groups);
        });
      }
    }
  }
  return launches;
}

__global__ void chase(const unsigned* next, unsigned* state, int steps) {
  unsigned at = state[0];
  unsigned sum = 0;
#pragma unroll 16
  for (int i = 0; i < steps; ++i) {
    at = next[at];
    sum += at;
  }
  state[0] = at;
  state[1] = sum;
}

}  // namespace

Launches stream(const Case& c) {
  if (c.params.is("op", "read")) return stream_variants<read>(c);
  if (c.params.is("op", "write")) return stream_variants<write>(c);
  if (c.params.is("op", "copy")) return stream_variants<copy>(c);
  if (c.params.is("op", "triad")) return stream_variants<triad>(c);
  return c.params.is("op", "dot") ? stream_variants<dot>(c) : Launches{};
}

Launches pointer_chase(const Case& c) {
  return {[=] {
    chase<<<1, 1, 0, c.stream>>>(c.array<unsigned>(0), c.array<unsigned>(1), c.traffic.dependent_loads);
  }};
}

}  // namespace kapbench::twins
