# yaml-language-server: $schema=schema.json
# Three compiled patterns, each followed by the same accesses as index expressions, case for case.
# scripts/bench/expressions runs this and gives the ratio of each pair.
experiments:
  - name: chunks
    pattern: sector_chunks
    params:
      layout: [coalesced, per_thread, chunked]
      in_flight: [1, 16]
      teams: [1, full]

  - name: chunks-expression
    question: What do question 5's layouts cost when they are written as expressions?
    pattern: custom
    params:
      index:
        - team * 65536 + thread + 256 * step
        - team * 65536 + 256 * thread + step
        - team * 65536 + thread % 8 + 2048 * (thread / 8) + 8 * step
      access: update
      in_flight: [1, 16]
      teams: [1, full]

  - name: stride
    pattern: strided
    params: {stride: [1, 2, 4, 8, 16, 32], size: 1 GiB}

  - name: stride-expression
    question: What does a stride between threads cost, as an expression?
    pattern: custom
    params:
      - {index: ((team * 32 + step) * 256 + thread) * 1, steps: 32, teams: 32768}
      - {index: ((team * 32 + step) * 256 + thread) * 2, steps: 32, teams: 16384}
      - {index: ((team * 32 + step) * 256 + thread) * 4, steps: 32, teams: 8192}
      - {index: ((team * 32 + step) * 256 + thread) * 8, steps: 32, teams: 4096}
      - {index: ((team * 32 + step) * 256 + thread) * 16, steps: 32, teams: 2048}
      - {index: ((team * 32 + step) * 256 + thread) * 32, steps: 32, teams: 1024}

  - name: banks
    pattern: bank_conflicts
    params: {stride: [1, 2, 4, 8, 16, 32, 33]}

  - name: banks-expression
    question: What do bank conflicts cost, as an expression?
    pattern: custom
    params: {index: thread * stride % 4096 + step % 32, space: scratch, in_flight: 16, steps: 4096}
    vars: {stride: [1, 2, 4, 8, 16, 32, 33]}
