# yaml-language-server: $schema=schema.json
# Questions about what today's GPUs do beyond loads and stores. docs/mechanisms.md has an H100's answers.
measure: {max_time: 0.25 s}

experiments:
  - name: atomics-sharing
    question: 1. What does it cost when atomic adds meet at one word?
    pattern: atomics
    # A float cannot count many adds to one word exactly. Two to separate words would last no longer than a launch.
    params:
      - {type: &types [u32, u64, f32, f64], words: 1, steps: 2}
      - {type: *types, words: [32, 4096, 1048576], order: [adjacent, random], steps: 16}
    baseline: {words: 1048576, order: adjacent, steps: 16}
    claims:
      - says: Adds to one word are at least ten times as slow as adds to separate ones
        slower: {words: 1, steps: 2}
        than: {words: 1048576, steps: 16}
        where: {order: adjacent}
        by: 10
        if_holds:
          answer: "Much: adds to one word are {speed} adds to separate ones."
          why: One place in the L2 serves them in turn.
          do: Spread the counters, or add up within the {block} first.
        if_fails: Adds to one word are {speed} adds to separate ones.

  - name: atomics-scratch
    question: 1. Are atomic adds in {shared memory} as fast for every type?
    pattern: atomics
    # Adds that do not meet are so fast that it takes many to hide the start of a block.
    params:
      - {space: scratch, type: *types, words: 1, steps: 64}
      - {space: scratch, type: *types, words: [32, 4096], steps: 1024}
    baseline: {type: u32}
    claims:
      - says: Floats are slower there than 32-bit integers
        slower: {type: f32}
        than: {type: u32}
        by: 1.2
        if_holds:
          answer: "No: floats are {speed} 32-bit integers."
          why: A float is added in a compare-and-swap loop there.
          do: Count in 32-bit integers where you can.
        if_fails: Floats are {speed} 32-bit integers.

  - name: atomics-remedies
    question: 1. What helps a histogram?
    pattern: atomics
    params:
      words: [1, 32, 4096]
      variant: [direct, team_copies, aggregated]
      order: random
    baseline: {variant: direct}
    claims:
      - says: A copy of the counters for each {block} pays
        faster: {variant: team_copies}
        than: {variant: direct}
        by: 1.2
        if_holds:
          answer: A copy of the counters for each {block} is {speed} direct adds.
          do: For few counters, count in {shared memory} and add the totals once.
        if_fails: A copy of the counters for each {block} is {speed} direct adds.
      - says: Adding once for each {warp} pays
        faster: {variant: aggregated}
        than: {variant: direct}
        by: 1.2
        if_holds: Adding once for each {warp} is {speed} direct adds.
        if_fails: Adding once for each {warp} is {speed} direct adds.

  - name: bulk-window
    question: 2. Do bulk copies (TMA) beat asynchronous copies for a sliding window?
    pattern: sliding_window
    params:
      teams: [1, full]
      strategy: [async, bulk]
      tile: [256, 2048]
    baseline: {strategy: async}
    claims:
      - says: Bulk copies are faster
        faster: {strategy: bulk}
        than: {strategy: async}
        if_holds: "Yes: they are {speed} asynchronous copies."
        if_fails:
          answer: "No: they are {speed} asynchronous copies."
          do: Use them to save registers and instructions, not for bandwidth.

  - name: bulk-stream
    question: 2. Do bulk copies get more out of the memory?
    pattern: stream
    params: {op: [read, bulk_read, copy, bulk_copy], size: 32 LLC}
    claims:
      - says: Reading by bulk copies is faster
        faster: {op: bulk_read}
        than: {op: read}
        if_holds: Reading by bulk copies is {speed} plain loads.
        if_fails:
          answer: Reading by bulk copies is {speed} plain loads.
          why: Plain loads already fill the memory.
      - says: Copying by bulk copies is faster
        faster: {op: bulk_copy}
        than: {op: copy}
        if_holds: Copying by bulk copies is {speed} a plain copy.
        if_fails: Copying by bulk copies is {speed} a plain copy.

  - name: large-scratch
    question: 3. Does a tile that takes all of the {shared memory} cost speed?
    pattern: team_scratch
    params: {size: [16 KiB, 48 KiB, 96 KiB, 224 KiB], steps: 2048}
    claims:
      - says: The largest tile is slower, as fewer {blocks} fit beside it
        slower: {size: 224 KiB}
        than: {size: 16 KiB}
        by: 1.1
        if_holds:
          answer: "Yes: a tile of 224 KiB is {speed} one of 16 KiB."
          why: Only one {block} fits beside it, with few {warps} to hide the waits.
          do: Give such a {block} more threads.
        if_fails: "No: a tile of 224 KiB is {speed} one of 16 KiB."

  - name: clusters
    question: 3. Is a neighbour's {shared memory} as fast as a {block}'s own?
    pattern: team_scratch
    params: {from: [own, neighbour], cluster: [2, 4, 8], steps: 256}
    claims:
      - says: A neighbour's {shared memory} is as fast as a {block}'s own
        same: {from: neighbour}
        as: {from: own}
        within: 25%
        if_holds: "Yes: it is {speed} a {block}'s own."
        if_fails:
          answer: "No: it is {speed} a {block}'s own."
          why: It crosses the network between the multiprocessors.
          do: Copy a neighbour's data once if it is read again.

  - name: host-memory
    question: 4. Which kind of host memory is best for transfers?
    pattern: transfer
    params:
      direction: [to_device, to_host, both]
      memory: [pinned, mapped, pageable, managed]
      size: 64 MiB
    baseline: {memory: pinned}
    claims:
      - says: Pinned memory is faster than pageable and managed memory
        faster: {memory: pinned}
        than: {memory: [pageable, managed]}
        by: 1.5
        if_holds:
          answer: "Pinned memory: it is {speed} pageable or managed memory."
          why: The device reads it directly, without a staging copy or page faults.
          do: Allocate transfer buffers with cudaMallocHost or hipHostMalloc.
        if_fails: Pinned memory is {speed} pageable or managed memory.
      - says: Both ways at once move nearly twice as much as one
        faster: {direction: both}
        than: {direction: to_device}
        where: {memory: pinned}
        by: 1.7
        if_holds:
          answer: Both ways at once are {speed} one.
          do: Overlap uploads and downloads on two streams.
        if_fails: Both ways at once are {speed} one.

  - name: transfer-size
    question: 4. How large must a transfer be to fill the link?
    pattern: transfer
    params:
      direction: [to_device, to_host]
      size: [4, 4 KiB, 64 KiB, 1 MiB, 16 MiB, 256 MiB]
    baseline: {size: 256 MiB}
    claims:
      - says: A transfer of 1 MiB fills the link
        same: {size: 1 MiB}
        as: {size: 256 MiB}
        within: 10%
        if_holds: "1 MiB is enough: it is {speed} 256 MiB."
        if_fails:
          answer: "More than 1 MiB: its rate is {speed} that of 256 MiB."
          why: Each transfer has a fixed cost of microseconds.
          do: Join small transfers into one.

  - name: loaded-latency
    question: 5. Does a load take longer while the memory is busy?
    pattern: loaded_latency
    params: {load: [0, 5, 10, 20, 30, 50, 100]}
    claims:
      - says: Under full load it takes at least half as long again
        slower: {load: 100}
        than: {load: 0}
        by: 1.5
        if_holds:
          answer: "Yes: under full load it is {speed} on an idle device."
          why: It queues behind the other requests.
          do: Plan for more loads in flight than the idle latency suggests.
        if_fails: Under full load it is {speed} on an idle device.

  - name: tlb
    question: 5. Over how many pages can loads range before translating addresses costs time?
    pattern: tlb
    params:
      pages: [8, 64, 512, 4096, 16384]
      layout: [packed, spread]
    baseline: {layout: packed}
    claims:
      - says: A line in each page is slower than as many lines together
        slower: {layout: spread}
        than: {layout: packed}
        by: 1.1
        if_holds:
          answer: Too many pages cost time. A line in each is {speed} as many lines together.
          why: The TLBs hold too few of the pages.
          do: Keep the data of one phase on fewer pages, or use larger ones.
        if_fails: The TLBs reach that far. A line in each page is {speed} as many lines together.
