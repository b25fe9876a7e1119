# The Kokkos file runs on every backend. Its CUDA twin is skipped where there is no NVIDIA GPU.
experiments:
  - name: portable
    pattern: kernel
    vars: {n: 8192}
    defines: {PAD: 1}
    params:
      file: [transpose.cu, transpose.cpp]
      grid: "n / 32, n / 32"
      block: "32, 8"
      bytes: 8 * n * n
    arrays:
      in: n * n
      out: {count: n * n, values: 0, expect: "in[i % n * n + i / n]"}
    claims:
      - says: Kokkos is as fast as CUDA
        same: {file: transpose.cpp}
        as: {file: transpose.cu}
        within: 5%
