# yaml-language-server: $schema=../schema.json
experiments:
  - name: window
    question: 1. Does prefetching a sliding window into scratch pay?
    pattern: sliding_window
    params:
      teams: [1, full]
      strategy: [direct, ping_pong, ring, async]
      batch: [1, 4, 32, 256]
    baseline: {strategy: direct}
    claims:
      - says: Two scratch buffers beat direct reads
        faster: {strategy: ping_pong}
        than: {strategy: direct}
      - says: A ring refilled in batches of 32 beats direct reads
        faster: {strategy: ring, batch: 32}
        than: {strategy: direct}
      - says: A whole team that prefetches the next tile beats direct reads
        faster: {strategy: async}
        than: {strategy: direct}

  - name: window-work
    question: 1. Does it still pay when each element takes some arithmetic?
    pattern: sliding_window
    params:
      work: [2, 8]
      strategy: [direct, async]
    baseline: {strategy: direct}
    claims:
      - says: Prefetching beats direct reads
        faster: {strategy: async}
        than: {strategy: direct}

  # One read in flight throughout, so that only the batch differs. no_fetch is the time without any fetching.
  - name: window-batch
    question: 1. Does a batch of n cut the latency that fetching adds to about 1/n?
    pattern: sliding_window
    params:
      teams: [1, full]
      strategy: [no_fetch, ring]
      batch: [1, 4, 16]
      in_flight: 1
    baseline: {strategy: no_fetch}
    claims:
      - says: A batch of 4 cuts the added time to about 1/4
        faster: {strategy: ring, batch: 4}
        than: {strategy: ring, batch: 1}
        minus: {strategy: no_fetch}
        metric: time
        by: 4
        within: 33%
      - says: A batch of 16 cuts the added time to about 1/16
        faster: {strategy: ring, batch: 16}
        than: {strategy: ring, batch: 1}
        minus: {strategy: no_fetch}
        metric: time
        by: 16
        within: 33%

  # At depth 1 a team fetches a tile, waits and computes. At depth 2 the next fetch runs during the computing.
  - name: window-overlap
    question: 1. Can a fetch into scratch overlap computing from it?
    pattern: sliding_window
    params:
      teams: [1, full]
      strategy: async
      depth: [1, 2]
    baseline: {depth: 1}
    claims:
      - says: A fetch under way stalls scratch reads, so starting it early gains nothing
        same: {depth: 2}
        as: {depth: 1}
        within: 3%
