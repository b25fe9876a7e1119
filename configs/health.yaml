# yaml-language-server: $schema=schema.json
# A node's vital signs, in less time than a health checker waits. `kapbench compare` judges them: docs/health.md.
measure: {max_time: 0.2 s, rounds: 3}

experiments:
  - name: health-memory
    question: Does the memory give its bandwidth?
    pattern: stream
    params: {op: [read, write, copy], size: 8 LLC, access_bytes: 16, in_flight: 2, team_size: 256}

  - name: health-latency
    question: Does the memory answer in time?
    pattern: loaded_latency
    params: {load: 0, size: 4 LLC}

  - name: health-caches
    question: Do the caches give theirs?
    pattern: footprint
    params: {size: [0.25 L1, 0.25 L2, 0.3 LLC]}

  - name: health-link
    question: Does the link to the host give its bandwidth?
    pattern: transfer
    params: {direction: [to_device, to_host], size: 64 MiB}

  - name: health-arithmetic
    question: Do the cores run at their speed?
    pattern: divergence
    params: {steps: 256}
