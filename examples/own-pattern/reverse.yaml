experiments:
  - name: reverse
    pattern: reverse
    params: {order: [forward, backward]}
    claims:
      - says: The order of threads within a tile does not matter
        same: {order: backward}
        as: {order: forward}
        within: 10%
