# yaml-language-server: $schema=../schema.json
# Every case requests the same bytes, from a buffer that fits the first cache, the last one, or neither.
x-footprints: &footprints
  size: [0.5 L1, 0.25 LLC, 16 LLC]
  requested: 16 LLC

experiments:
  - name: overlap-inside
    question: 4. Are reads that overlap inside a team faster than disjoint ones?
    pattern: overlap
    params: {<<: *footprints, inside: [0, 50, 75]}
    baseline: {inside: 0}
    claims:
      - says: Overlap inside a team is faster
        faster: {inside: 50}
        than: {inside: 0}
        by: 1.05

  - name: overlap-between
    question: 4. Are reads that overlap between teams faster?
    pattern: overlap
    params: {<<: *footprints, between: [0, 50, 90, 100]}
    baseline: {between: 0}
    claims:
      - says: Teams that overlap by half are faster, in the cache and beyond it
        faster: {between: 50}
        than: {between: 0}
        by: 1.05
      - says: Teams that all read the same are faster
        faster: {between: 100}
        than: {between: 0}
        by: 1.05

  # Without padding, teams start 256 KiB apart.
  - name: overlap-channels
    question: 4. Do teams that start a power of two apart pile onto one memory channel?
    pattern: overlap
    params: {size: 16 LLC, requested: 16 LLC, padding: [0, 256, 1280, 4352]}
    baseline: {padding: 0}
    claims:
      - says: Starts a power of two apart are slower than padded ones
        slower: {padding: 0}
        than: {padding: [256, 1280, 4352]}
        by: 1.05
