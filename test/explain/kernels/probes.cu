// Each kernel exercises one mechanism of the time model, which takes its constants from their times.

__device__ inline unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// The first `lanes` threads of each warp add to one of `words`, a line apart.
__global__ void swap_loop(unsigned* out, int words, int lanes) {
  if (threadIdx.x % 32 >= lanes) return;
  unsigned* const word = out + thread_number() / 32 % words * 32;
  unsigned seen = *word, wanted;
  do {
    wanted = seen;
    seen = atomicCAS(word, wanted, __float_as_uint(__uint_as_float(wanted) + 1));
  } while (seen != wanted);
}

/// Groups of `group` neighbouring threads add to one word.
template <class T>
__global__ void meet(T* out, unsigned group, unsigned words) {
  atomicAdd(out + thread_number() / group % words, T(threadIdx.x % 3));
}

template <int SIZE, bool WRITES>
__global__ void local_table(float* out, unsigned spread) {
  const unsigned t = thread_number();
  float table[SIZE], sum = 0;
  for (int j = 0; j < SIZE; ++j) table[j] = float(j + t);
  const unsigned first = (t * 2654435761u >> 20) * spread;
  for (unsigned j = 0; j < 64; ++j) {
    float& entry = table[(first + j * 37) % SIZE];
    sum += WRITES ? entry += 1 : entry;
  }
  out[t] = sum + table[first % SIZE];
}

template <int VALUES, int BLOCKS>
__global__ void __launch_bounds__(256, BLOCKS) crowded(float* out) {
  const unsigned t = thread_number();
  float r[VALUES], sum = 0;
#pragma unroll
  for (int j = 0; j < VALUES; ++j) r[j] = out[t] * float(j);
#pragma unroll 1
  for (int s = 0; s < 32; ++s) {
#pragma unroll
    for (int j = 0; j < VALUES; ++j) r[j] = r[j] * 0.25f + r[(j + 3) % VALUES];
  }
#pragma unroll
  for (int j = 0; j < VALUES; ++j) sum += r[j];
  out[t] = sum;
}

__constant__ float constants[8192];
__global__ void constant_table(float* out, unsigned distinct, unsigned size) {
  unsigned state = (threadIdx.x % distinct + thread_number() / 32 * 32) * 2654435761u;
  float sum = 0;
  for (int k = 0; k < 32; ++k) {
    state = state * 1664525u + 1013904223u;
    sum += constants[(state >> 16) & (size - 1)];
  }
  out[thread_number()] = sum;
}

/// Dynamic shared memory and the grid set how many warps there are to wait side by side.
template <int LOADS>
__global__ void waiting_copy(float* out, const float* in, int n) {
  for (int i = blockIdx.x * blockDim.x * LOADS + threadIdx.x; i < n; i += gridDim.x * blockDim.x * LOADS) {
    float values[LOADS];
    for (int j = 0; j < LOADS; ++j) values[j] = in[i + j * blockDim.x];
    for (int j = 0; j < LOADS; ++j) out[i + j * blockDim.x] = values[j];
  }
}

template <int LOADS>
__global__ void waiting_sum(float* out, const float* in, int n) {
  float sum = 0;
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x * LOADS + threadIdx.x; i < n; i += gridDim.x * blockDim.x * LOADS) {
    for (int j = 0; j < LOADS; ++j) sum += in[i + j * blockDim.x];
  }
  out[thread_number()] = sum;
}

/// A warp reads its row, and then once more.
__global__ void second_read(float* out, const float* in, int n) {
  const float* const row = in + size_t(thread_number() / 32) * n;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x % 32; i < n; i += 32) sum += row[i];
  for (int i = threadIdx.x % 32; i < n; i += 32) squares += (row[i] - sum) * row[i];
  out[thread_number()] = squares;
}

template <int PIPE>
__global__ void arithmetic(float* out, unsigned key) {
  unsigned a = thread_number(), b = a + key;
  float x = float(a), y = float(b);
  double u = x, v = y;
#pragma unroll 8
  for (int k = 0; k < 256; ++k) {
    if (PIPE == 0) x = x * 0.5f + y, y = y * 0.25f + 1;
    if (PIPE == 1) a = (a ^ b) >> (key & 3), b = (b | a) ^ (b << 1);
    if (PIPE == 2) a = a * key + b, b = b * b + key;
    if (PIPE == 3) x = __sinf(x), y = __log2f(y + 2);
    if (PIPE == 4) u = u * 0.5 + v, v = v * 0.25 + 1;
    if (PIPE == 5) x = 1 + y / (x + 2);
    if (PIPE == 6) x += __shfl_xor_sync(~0u, y, 1), y += __shfl_xor_sync(~0u, x, 2);
    if (PIPE == 7) a = a % key + b + k;
  }
  out[thread_number()] = x + y + float(a + b) + float(u + v);
}

/// Every round passes a barrier.
__global__ void rounds(float* out, int count) {
  __shared__ float ring[2][1024];
  float value = float(threadIdx.x);
  for (int k = 0; k < count; ++k) {
    ring[k % 2][threadIdx.x] = value;
    __syncthreads();
    value += ring[k % 2][blockDim.x - 1 - threadIdx.x];
  }
  out[thread_number()] = value;
}
