experiments:
  - name: row-sums
    pattern: kernel
    vars: {rows: 256, width: 65536, depth: [1, 2, 8]}
    params: {file: row_sums.cpp, bytes: 4 * rows * width}
    arrays:
      in: rows * width
      sums: {count: rows, values: 0, expect: "sum(k, width, in[i * width + k])"}
    claims:
      - {says: Fetching ahead pays, faster: {depth: 8}, than: {depth: 1}, about: async_copies}
