// One block of 256 threads adds 1 to each of 65,536 floats.

// The step is known only at run time, so each load waits for the store before it.
__global__ void coalesced(float* x) {
  for (int i = threadIdx.x; i < 65536; i += blockDim.x) x[i] += 1;
}

__global__ void chunked(float* x) {
  x += threadIdx.x % 8 + 2048 * (threadIdx.x / 8);
  for (int i = 0; i < 256; ++i) x[8 * i] += 1;
}

__global__ void coalesced_unrolled(float* x) {
  for (int i = threadIdx.x; i < 65536; i += 16 * 256) {
    float loaded[16];
    for (int k = 0; k < 16; ++k) loaded[k] = x[i + k * 256];
    for (int k = 0; k < 16; ++k) x[i + k * 256] = loaded[k] + 1;
  }
}
