// At each step a thread takes m[at + 1] if its value is negative, and else m[at]. Blocks have 256 threads.

enum Form { branch, conditional, computed, blend };

template <int Way>
__global__ void pick(const float* __restrict__ values, float* sums, int steps) {
  __shared__ float m[256 + 64];
  for (int i = threadIdx.x; i < 256 + 64; i += 256) m[i] = i % 7;
  __syncthreads();
  const float value = values[blockIdx.x * 256 + threadIdx.x];
  float sum = 0;
  for (int step = 0; step < steps; ++step) {
    const int at = threadIdx.x + step * 5 % 64;
    if constexpr (Way == branch) {
      if (value < 0)
        sum += m[at + 1];
      else
        sum += m[at];
    }
    if constexpr (Way == conditional) sum += value < 0 ? m[at + 1] : m[at];
    if constexpr (Way == computed) sum += m[at + (value < 0)];
    if constexpr (Way == blend) sum += (value < 0) * m[at + 1] + (value >= 0) * m[at];
  }
  sums[blockIdx.x * 256 + threadIdx.x] = sum;
}
