# The cases that the time model's constants come from. probes.tsv has an H100's times and counters.
experiments:
  - name: swap
    pattern: kernel
    vars: {words: [1, 16], lanes: [1, 32]}
    params: {file: probes.cu, kernel: swap_loop, grid: [2, 16, 128], block: 128}
    arrays: {out: {count: 512, values: 0}}
  - name: swap_many
    pattern: kernel
    vars: {words: [1, 256, 8192], lanes: 1}
    params: {file: probes.cu, kernel: swap_loop, grid: 1024, block: 256}
    arrays: {out: {count: 262144, values: 0}}
  - name: meet
    pattern: kernel
    vars: {group: [1, 4, 32], words: [4, 256, 1048576]}
    params: {file: probes.cu, kernel: [meet<float>, meet<int>], grid: 4096, block: 256}
    arrays: {out: {count: 1048576, values: 0}}
  - name: meet_double
    pattern: kernel
    vars: {group: [1, 32], words: [1, 1048576]}
    params: {file: probes.cu, kernel: meet<double>, grid: 4096, block: 256}
    arrays: {out: {count: 1048576, values: 0}}
  - name: local
    pattern: kernel
    vars: {SIZE: [8, 32, 128], WRITES: [0, 1], spread: [0, 1]}
    params: {file: probes.cu, kernel: "local_table<SIZE, WRITES>", grid: 4096, block: 256}
    arrays: {out: 1048576}
  - name: crowded
    pattern: kernel
    vars: {VALUES: [36, 48, 80], BLOCKS: [4, 6, 8]}
    params: {file: probes.cu, kernel: "crowded<VALUES, BLOCKS>", grid: 4096, block: 256}
    arrays: {out: {count: 1048576, values: 0}}
  - name: constant
    pattern: kernel
    vars: {distinct: [1, 4, 32], size: [256, 8192]}
    params: {file: probes.cu, kernel: constant_table, grid: 4096, block: 256}
    arrays: {out: 1048576}
  - name: copy
    pattern: kernel
    vars: {LOADS: [1, 4], n: [2097152, 33554432]}
    params: {file: probes.cu, kernel: waiting_copy<LOADS>, grid: [8, 132, 528, 1056], block: 256}
    arrays: {in: n, out: n}
  - name: blocks
    pattern: kernel
    vars: {n: [2097152, 33554432], threads: [64, 256, 1024]}
    params: {file: probes.cu, kernel: waiting_copy<1>, grid: n / threads, block: threads, shared_bytes: [0, 48000]}
    arrays: {in: n, out: n}
  - name: sum
    pattern: kernel
    vars: {LOADS: [1, 8], n: [4194304, 67108864]}
    params: {file: probes.cu, kernel: waiting_sum<LOADS>, grid: [8, 132, 528, 1056], block: 256}
    arrays: {in: n, out: 270336}
  - name: second
    pattern: kernel
    vars: {n: [256, 512, 1024, 2048, 4096]}
    params: {file: probes.cu, kernel: second_read, grid: 4096, block: 256}
    arrays: {in: 32768 * n, out: 1048576}
  - name: arithmetic
    pattern: kernel
    vars: {PIPE: [0, 1, 2, 3, 4, 5, 6, 7], key: 77}
    params: {file: probes.cu, kernel: arithmetic<PIPE>, grid: 4224, block: 256}
    arrays: {out: 1081344}
  - name: rounds
    pattern: kernel
    vars: {count: 512}
    params: {file: probes.cu, kernel: rounds, grid: [132, 2112], block: [64, 256, 1024]}
    arrays: {out: 2162688}
