// Two results need each row of 256 elements: its sums and its maxima, by column, over `rows` rows.

__device__ void reduce(const int* __restrict__ x, int* out, int rows, int piece, bool is_sum) {
  x += (size_t)piece * rows * 256 + threadIdx.x % 256;
  int result = 0;
  for (int row = 0; row < rows; ++row) result = is_sum ? result + x[row * 256] : max(result, x[row * 256]);
  out[(2 * piece + is_sum) * 256 + threadIdx.x % 256] = result;
}

// The first half of the grid takes the maxima, and the second half reads it all again for the sums.
__global__ void far_apart(const int* __restrict__ x, int* out, int rows) {
  const int pieces = gridDim.x / 2;
  reduce(x, out, rows, blockIdx.x % pieces, blockIdx.x >= pieces);
}

// A block of 512 threads takes both, so the second read finds the row in the cache.
__global__ void one_block(const int* __restrict__ x, int* out, int rows) {
  reduce(x, out, rows, blockIdx.x, threadIdx.x >= 256);
}
