# yaml-language-server: $schema=schema.json
# Every pattern and variant once, small and with ragged sizes. It checks a build; its timings mean little.
measure: {max_time: 1 ms, min_samples: 3, max_samples: 3}

experiments:
  - pattern: empty
  - pattern: sliding_window
    params: {strategy: [direct, ping_pong, ring, async, no_fetch, bulk], batch: 7, steps: 601, teams: 3, work: [0, 2]}
  - pattern: scratch_select
    params: {form: [branch, ternary, index, blend], steps: 77, teams: 3}
  - pattern: shared_reads
    params: {threads_per_address: 3, data: [own, same], steps: 19, teams: 3}
  - pattern: second_read
    params: {when: [at_once, after_work], steps: 20, teams: 3}
  - pattern: divergence
    params: {paths: 5, barrier: [none, every_step], work: 3, steps: 5, teams: 3}
  - pattern: overlap
    params: {inside: 50, between: 25, padding: 48, size: 100 KB, requested: 1 MB, steps: 12}
  - pattern: sector_chunks
    params: {layout: [coalesced, per_thread, chunked], steps: 37, teams: 3}
  - pattern: stream
    params: {op: [read, write, copy, triad, dot, kernels_axpy, kernels_dot, bulk_read, bulk_copy], stores: [cached, streaming], size: 300 KB}
  - pattern: footprint
    params: {size: 20 KB}
  - pattern: pointer_chase
    params: {size: 3 KB}
  - pattern: strided
    params: {stride: [1, 3], offset: 1, size: 200 KB}
  - pattern: records
    params: {layout: [array_of_structs, struct_of_arrays], fields: 3, fields_read: 2, size: 200 KB}
  - pattern: gather
    params: {run: 3, size: 20 KB}
  - pattern: bank_conflicts
    params: {element_bytes: [4, 8, 16], stride: [1, 6], steps: 77, teams: 3}
  - pattern: atomics
    params: {space: [global, scratch], variant: [direct, aggregated, team_copies], type: [u32, f64], words: 8, order: random, steps: 5, teams: 3}
  - pattern: occupancy
    params: {percent: 3, size: 300 KB}
  - pattern: team_scratch
    params: {from: [own, neighbour], size: [5 KB, 60 KB], team_size: 64, steps: 23, teams: 3}
  - pattern: tlb
    params: {pages: 21, layout: [spread, packed]}
  - pattern: loaded_latency
    params: {load: [0, 1], size: 300 KB}
  - pattern: transfer
    params: {memory: [pinned, pageable, mapped, managed], direction: both, size: 100004}
  - pattern: peer_copy
    params: {to: 0, size: 100004}
  - pattern: ceiling
    params: {level: L1, op: [read, update, write, copy], stores: [cached, streaming], cores: [all, one]}
  - pattern: lookups
    params: {order: [random, sequential], prefetch: [0, 5], work: 1, size: 100 KB}
  - pattern: false_sharing
    params: {add: [plain, atomic], spacing: 12, steps: 77}
  - pattern: transpose
    params: {variant: [naive, tiled, padded, swizzled], size: 150 KB}
  - pattern: stencil
    params: {variant: [direct, tile, prefetch], depth: [1, 3], width: 700, size: 60 KB}
  - pattern: gemv
    params: {variant: [row_per_team, row_per_thread, kernels], layout: [row_major, column_major], columns: 302, size: 100 KB}
  - pattern: spmv
    params: {variant: [staged, row_per_thread, kernels], row_length: 11, size: 50 KB}
  - pattern: spatter
    params: {kernel: [gather, scatter, gs, multigather, multiscatter], wrap: [1, 3], count: 301}
  - pattern: custom
    params: {space: [global, scratch], access: [read, write, update], index: thread * 3 + step % 3, steps: 19, teams: 3}
