experiments:
  - name: transpose
    pattern: kernel
    vars: {n: 8192}
    defines: {PAD: [0, 1]}
    params: {file: transpose.cu, grid: "n / 32, n / 32", block: "32, 8", bytes: 8 * n * n}
    arrays:
      in: n * n
      out: {count: n * n, values: 0, expect: "in[i % n * n + i / n]"}
    claims: [{says: Padding the tile pays, faster: {PAD: 1}, than: {PAD: 0}}]
