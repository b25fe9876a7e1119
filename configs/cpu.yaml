# yaml-language-server: $schema=schema.json
# Five questions that CPU programmers keep asking, and the CPU's ceilings. docs/cpu.md has one machine's answers.
experiments:
  - name: prefetch
    question: 1. Does software prefetch pay?
    pattern: lookups
    params:
      order: [random, sequential]
      prefetch: [0, 8, 32, 128]
    baseline: {prefetch: 0}
    claims:
      - says: Prefetching random lookups pays
        faster: {prefetch: 32}
        than: {prefetch: 0}
        where: {order: random}
        by: 1.1
      - says: Prefetching a sequential scan pays
        faster: {prefetch: 32}
        than: {prefetch: 0}
        where: {order: sequential}
        by: 1.1

  - name: false-sharing
    question: 2. Do counters of different cores need a cache line each?
    pattern: false_sharing
    params:
      add: [plain, atomic]
      spacing: [4, 64, 128]
    baseline: {spacing: 128}
    claims:
      - says: Counters that share a line are slower
        slower: {spacing: 4}
        than: {spacing: 128}
        by: 1.1
      - says: 64 bytes apart is enough
        same: {spacing: 64}
        as: {spacing: 128}
        within: 10%

  - name: non-temporal
    question: 3. Do non-temporal stores pay?
    pattern: stream
    params:
      size: [0.25 L2, 8 LLC]
      op: [write, copy]
      stores: [cached, streaming]
    baseline: {stores: cached}
    claims:
      - says: Non-temporal stores pay for arrays far beyond the caches
        faster: {stores: streaming}
        than: {stores: cached}
        where: {size: 8 LLC}
        by: 1.1
      - says: Non-temporal stores cost time for arrays that fit in a cache
        slower: {stores: streaming}
        than: {stores: cached}
        where: {size: 0.25 L2}
        by: 1.1

  - name: huge-pages
    question: 4. Do huge pages pay?
    pattern: lookups
    params:
      order: [random, sequential]
      pages: [small, huge]
      work: 0
    baseline: {pages: small}
    claims:
      - says: Huge pages speed up random lookups
        faster: {pages: huge}
        than: {pages: small}
        where: {order: random}
        by: 1.1
      - says: Huge pages speed up a sequential scan
        faster: {pages: huge}
        than: {pages: small}
        where: {order: sequential}
        by: 1.1

  - name: structs
    question: 5. Array of structs, or struct of arrays?
    pattern: records
    params:
      fields_read: [1, 8]
      layout: [array_of_structs, struct_of_arrays]
    baseline: {layout: array_of_structs}
    claims:
      - says: A struct of arrays is faster for one field of eight
        faster: {layout: struct_of_arrays}
        than: {layout: array_of_structs}
        where: {fields_read: 1}
        by: 1.1
      - says: A struct of arrays is faster for all eight fields too
        faster: {layout: struct_of_arrays}
        than: {layout: array_of_structs}
        where: {fields_read: 8}
        by: 1.1

  - name: levels
    question: How fast can one core read from each level, and how fast can all?
    pattern: ceiling
    params:
      level: [L1, L2, L3, memory]
      cores: [one, all]
    baseline: {cores: one}
