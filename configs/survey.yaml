# yaml-language-server: $schema=schema.json
# A portrait of the memory system: its limits, what each kind of access costs, and real kernels beside them.
measure: {precision: 0.5%, max_time: 0.3 s, min_samples: 7}

x-footprints: &footprints
  [8 KiB, 12 KiB, 16 KiB, 24 KiB, 32 KiB, 48 KiB, 64 KiB, 96 KiB, 128 KiB, 192 KiB, 256 KiB, 384 KiB, 512 KiB,
   768 KiB, 1 MiB, 1.5 MiB, 2 MiB, 3 MiB, 4 MiB, 6 MiB, 8 MiB, 12 MiB, 16 MiB, 24 MiB, 32 MiB, 40 MiB, 48 MiB,
   64 MiB, 96 MiB, 128 MiB, 256 MiB, 512 MiB, 16 LLC]

experiments:
  - name: stream
    question: How fast is the memory?
    pattern: stream
    params:
      op: [read, write, copy, triad, dot, kernels_axpy, kernels_dot, bulk_read, bulk_copy]
      stores: [cached, streaming]
      size: 16 LLC
    baseline: {op: copy, stores: cached}

  - name: bandwidth
    question: How fast is each level of the hierarchy?
    pattern: footprint
    params: {size: *footprints}
    baseline: {size: 16 LLC}

  - name: latency
    question: How long does a load take at each level?
    pattern: pointer_chase
    params: {size: *footprints}

  - name: stride
    question: What does a stride between threads cost?
    pattern: strided
    params: {stride: [1, 2, 4, 8, 16, 32, 64], size: 16 LLC}

  - name: misalignment
    question: What does a misaligned start cost?
    pattern: strided
    params: {offset: [0, 1, 4, 8, 16]}
    claims:
      - says: A start that is off by one word costs less than 10%
        same: {offset: 1}
        as: {offset: 0}
        within: 10%

  - name: records
    question: Array of structs, or struct of arrays?
    pattern: records
    params:
      fields_read: [1, 4, 8]
      layout: [array_of_structs, struct_of_arrays]
      size: 16 LLC
    baseline: {layout: array_of_structs}
    claims:
      - says: A struct of arrays is faster
        faster: {layout: struct_of_arrays}
        than: {layout: array_of_structs}
        by: 1.1

  - name: gather
    question: How fast are reads at random places?
    pattern: gather
    params:
      size: [0.5 L1, 0.125 LLC, 8 LLC]
      run: [1, 8, 32]
    baseline: {run: 1}

  - name: scatter
    question: What do scattered writes cost in the last cache?
    pattern: custom
    params:
      access: write
      index:
        adjacent: (team % 128 * 32 + step) * 256 + thread
        scattered: (team % 4 * 32 + step) * 8192 + thread * 32 + team / 4 % 32
      steps: 32
      teams: 4096

  - name: atomics
    question: What does it cost when atomic adds meet at one word?
    pattern: atomics
    params:
      - {space: global, type: [u32, f32], words: 1, steps: 2}
      - {space: global, words: 1048576, order: random, steps: 32}
      - {space: scratch, type: [u32, f32], words: [1, 1024], steps: 256}
      - {variant: [team_copies, aggregated], words: 32, order: random}

  - name: loaded-latency
    question: How long does a load take while the memory is busy?
    pattern: loaded_latency
    params: {load: [0, 10, 20, 40, 100]}

  - name: tlb
    question: How many pages do the TLBs reach?
    pattern: tlb
    params: {pages: [8, 64, 512, 4096], layout: [packed, spread]}
    baseline: {layout: packed}

  - name: team-scratch
    question: How fast are a large tile in {shared memory}, and a neighbour's?
    pattern: team_scratch
    params: [{size: [16 KiB, 224 KiB]}, {from: neighbour, steps: 256}]

  - name: transfers
    question: How fast is the link to the host?
    pattern: transfer
    params:
      - {memory: pinned, direction: [to_device, to_host, both], size: 32 MiB}
      - {memory: [mapped, pageable, managed], size: 32 MiB}
      - {memory: pinned, size: 4}

  - name: device-copy
    question: How fast does the runtime copy within the device?
    pattern: peer_copy
    params: {to: 0}

  - name: launch
    question: What does it cost to start a kernel, and its {blocks}?
    pattern: empty
    params: {teams: [1, 65536]}

  - name: banks
    question: What do bank conflicts in {shared memory} cost?
    pattern: bank_conflicts
    params:
      element_bytes: [4, 8, 16]
      stride: [1, 2, 4, 8, 16, 32, 33]
      steps: 2048
    baseline: {stride: 1}

  - name: occupancy
    question: How many threads does it take to reach the memory's bandwidth?
    pattern: occupancy
    params:
      in_flight: [1, 4]
      percent: [3, 6, 12, 25, 50, 100]
    baseline: {percent: 100}

  - name: transpose
    question: How close to a copy can a transpose come?
    pattern: transpose
    params: {variant: [naive, tiled, padded, swizzled], tile: auto}
    claims:
      - says: Removing the tile's bank conflicts pays
        faster: {variant: [padded, swizzled]}
        than: {variant: tiled}

  - name: stencil
    question: Does a stencil gain from {shared memory}, or from prefetching?
    pattern: stencil
    params:
      variant: [direct, tile, prefetch]
      depth: [1, 2, 4, 8]
      rows: auto
    claims:
      - says: Prefetching beats direct reads
        faster: {variant: prefetch, depth: 4}
        than: {variant: direct}

  - name: gemv
    question: How fast is a dense matrix-vector product?
    pattern: gemv
    params:
      variant: [kernels, row_per_thread, row_per_team]
      layout: [row_major, column_major]
      in_flight: auto
      team_size: auto

  - name: spmv
    question: How fast is a sparse matrix-vector product?
    pattern: spmv
    params:
      structure: [banded, random]
      variant: [kernels, row_per_thread, staged]
      team_size: auto
    baseline: {variant: kernels}
