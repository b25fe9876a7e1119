#pragma once

// Plain CUDA twins of the patterns.

#include <cuda_runtime.h>

#include "twins/case.hpp"

namespace kapbench::twins {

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
