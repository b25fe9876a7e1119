#pragma once

// Plain CUDA twins of the patterns: the baseline that shows what Kokkos and the team helper cost.

#include <cuda_runtime.h>

#include <functional>
#include <vector>

#include "experiment/params.hpp"
#include "measure/workload.hpp"

namespace kapbench::twins {

/// A twin runs on its pattern's own arrays, so the pattern's check verifies it.
struct Case {
  Params params;
  Traffic traffic;
  std::vector<void*> arrays;  ///< in the order that the pattern declares them
  std::vector<Index> bytes;
  cudaStream_t stream;

  int operator[](const char* name) const { return static_cast<int>(params.number(name)); }
  unsigned teams() const { return static_cast<unsigned>(traffic.teams); }

  template <class T>
  T* array(int which) const {
    return static_cast<T*>(arrays[which]);
  }
};

/// Where there are several, the fastest is the baseline.
using Launches = std::vector<std::function<void()>>;

Launches sliding_window(const Case& c);
Launches scratch_select(const Case& c);
Launches shared_reads(const Case& c);
Launches second_read(const Case& c);
Launches divergence(const Case& c);
Launches overlap(const Case& c);
Launches sector_chunks(const Case& c);
Launches empty(const Case& c);
Launches stream(const Case& c);
Launches pointer_chase(const Case& c);

/// The sum over a block of whole warps, in its first thread.
__device__ inline unsigned block_sum(unsigned value) {
  __shared__ unsigned of_warps[32];
  const auto warp_sum = [](unsigned sum) {
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
    return sum;
  };
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return threadIdx.x < 32 ? warp_sum(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : 0) : 0;
}

__device__ inline unsigned churn(unsigned value) { return value * (2 * value + 1); }

}  // namespace kapbench::twins
