# yaml-language-server: $schema=../../configs/schema.json
# The advice of docs/answers.md as plain CUDA, before and after. Compared kernels must compute the same.
experiments:
  - name: prefetch
    question: 1. How should a sliding window be prefetched?
    pattern: kernel
    vars: {count: 4096, steps: 1024}
    params:
      file: prefetch.cu
      kernel: [one_element, one_element_whole_warp, direct, whole_tiles]
      grid: count
      block: 256
    arrays:
      x: count * steps + 512
      sums: {count: count * 256, values: 0, expect: "sum(k, steps, x[i / 256 * steps + i % 256 + k])"}
    claims:
      - {says: Whole tiles beat one element a step, faster: {kernel: whole_tiles}, than: {kernel: one_element}}
      - {says: Whole tiles beat direct reads, faster: {kernel: whole_tiles}, than: {kernel: direct}}
      - says: It is divergence that makes one element a step slow
        faster: {kernel: one_element_whole_warp}
        than: {kernel: one_element}
        by: 1.2

  - name: select
    question: 2. How should one of two neighbours be picked?
    pattern: kernel
    vars: {count: 4096, steps: 4096}
    params:
      file: select.cu
      kernel: {branch: pick<0>, conditional: pick<1>, computed: pick<2>, blend: pick<3>}
      grid: count
      block: 256
    arrays:
      values: {count: count * 256, values: random(i) - 0.5}
      sums: {count: count * 256, values: 0}
    claims:
      - {says: The form makes no difference, same: {kernel: [conditional, computed]}, as: {kernel: branch}}
      - {says: Blending is slower, slower: {kernel: blend}, than: {kernel: conditional}}

  - name: same-address
    question: 3. Should threads avoid reading the same address?
    pattern: kernel
    vars: {n: 2097152, rows: 128}
    params: {file: same_address.cu, kernel: [read_once, all_read], grid: n / 256, block: 256}
    arrays:
      x: rows * n / 4
      sums: {count: n, values: 0, expect: "sum(k, rows, x[k * (n / 4) + i / 4])"}
    claims: [{says: Letting all four read is faster, faster: {kernel: all_read}, than: {kernel: read_once}}]

  - name: overlap
    question: 4. Where should two reads of the same data be?
    pattern: kernel
    vars: {pieces: 16384, rows: 32}
    params:
      - {file: overlap.cu, kernel: far_apart, grid: 2 * pieces, block: 256}
      - {file: overlap.cu, kernel: one_block, grid: pieces, block: 512}
    arrays:
      x: pieces * rows * 256
      out: {count: 2 * pieces * 256, values: 0}
    claims: [{says: In one block they are faster, faster: {kernel: one_block}, than: {kernel: far_apart}}]

  - name: chunks
    question: 5. Chunks, or more loads in flight?
    pattern: kernel
    params: {file: chunks.cu, kernel: [coalesced, chunked, coalesced_unrolled], grid: 1, block: 256}
    arrays:
      x: {count: 65536, expect: "x[i] + 1"}
    claims:
      - {says: Chunks beat the plain loop, faster: {kernel: chunked}, than: {kernel: coalesced}}
      - {says: Unrolling beats chunks, faster: {kernel: coalesced_unrolled}, than: {kernel: chunked}}
