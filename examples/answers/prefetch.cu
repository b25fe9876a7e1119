// Thread t of a block adds up x[t], x[t + 1], ... x[t + steps - 1]. Blocks have 256 threads.

constexpr int threads = 256;

// One thread fetches one element a step.
__global__ void one_element(const int* __restrict__ x, int* sums, int steps) {
  __shared__ int window[2][threads];
  const int t = threadIdx.x;
  x += blockIdx.x * (size_t)steps;
  window[0][t] = x[t];
  int sum = 0;
  for (int i = 0; i < steps; ++i) {
    __syncthreads();
    sum += window[i % 2][t];
    window[1 - i % 2][t] = t == threads - 1 ? x[i + threads] : window[i % 2][t + 1];
  }
  sums[blockIdx.x * threads + t] = sum;
}

// The same without divergence: the whole last warp loads the element, and one thread keeps it.
__global__ void one_element_whole_warp(const int* x, int* sums, int steps) {
  __shared__ int window[2][threads + 1];
  const int t = threadIdx.x;
  x += blockIdx.x * (size_t)steps;
  window[0][t] = x[t];
  int sum = 0;
  for (int i = 0; i < steps; ++i) {
    __syncthreads();
    sum += window[i % 2][t];
    int next = window[i % 2][t + 1];
    if (t / 32 == threads / 32 - 1) {
      int fetched;
      asm volatile("ld.global.nc.s32 %0, [%1];" : "=r"(fetched) : "l"(x + i + threads));
      next = t == threads - 1 ? fetched : next;
    }
    window[1 - i % 2][t] = next;
  }
  sums[blockIdx.x * threads + t] = sum;
}

__global__ void direct(const int* __restrict__ x, int* sums, int steps) {
  x += blockIdx.x * (size_t)steps + threadIdx.x;
  int sum = 0;
  for (int i = 0; i < steps; ++i) sum += x[i];
  sums[blockIdx.x * threads + threadIdx.x] = sum;
}

// All threads fetch the next tile while they work on this one. `steps` is a multiple of the block's size.
__global__ void whole_tiles(const int* __restrict__ x, int* sums, int steps) {
  __shared__ int window[2 * threads];
  const int t = threadIdx.x;
  x += blockIdx.x * (size_t)steps;
  int sum = 0, low = x[t], high = x[threads + t];
  for (int first = 0; first < steps; first += threads) {
    window[t] = low;
    window[threads + t] = low = high;
    __syncthreads();
    high = x[first + 2 * threads + t];
    for (int i = 0; i < threads; ++i) sum += window[t + i];
    __syncthreads();
  }
  sums[blockIdx.x * threads + t] = sum;
}
