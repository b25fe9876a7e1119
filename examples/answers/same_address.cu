// Four neighbouring threads need the same element of each row.

// One of the four reads it, and hands it on through shared memory.
__global__ void read_once(const int* __restrict__ x, int* sums, int n, int rows) {
  __shared__ int passed[64];
  const int i = blockIdx.x * 256 + threadIdx.x;
  int sum = 0;
  for (int row = 0; row < rows; ++row) {
    if (i % 4 == 0) passed[threadIdx.x / 4] = x[row * (n / 4) + i / 4];
    __syncthreads();
    sum += passed[threadIdx.x / 4];
    __syncthreads();
  }
  sums[i] = sum;
}

__global__ void all_read(const int* __restrict__ x, int* sums, int n, int rows) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  int sum = 0;
  for (int row = 0; row < rows; ++row) sum += x[row * (n / 4) + i / 4];
  sums[i] = sum;
}
