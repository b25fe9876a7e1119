# yaml-language-server: $schema=../schema.json
experiments:
  - name: same-address
    question: 3. Does it cost extra when neighbouring threads read one element?
    pattern: shared_reads
    params:
      threads_per_address: [1, 2, 4, 8, 32]
    baseline: {threads_per_address: 1}
    claims:
      - says: Four threads on one address cost extra
        slower: {threads_per_address: 4}
        than: {threads_per_address: 1}

  - name: same-data
    question: 3. Is it a conflict when every team reads the same addresses?
    pattern: shared_reads
    params:
      data: [own, same]
    baseline: {data: own}
    claims:
      - says: Teams that read the same addresses conflict
        slower: {data: same}
        than: {data: own}
      - says: The caches serve them, so it is faster than separate data
        faster: {data: same}
        than: {data: own}

  - name: second-read
    question: 3. Is x[t + team_size] still coalesced when it is read after other work?
    pattern: second_read
    params:
      second: [next_row, scattered]
      when: [at_once, after_work]
    baseline: {second: next_row, when: at_once}
    claims:
      - says: The later read is still coalesced, and far cheaper than a scattered one
        faster: {second: next_row}
        than: {second: scattered}
        where: {when: after_work}
        by: 1.5

  - name: divergence
    question: 3. Does a warp pay for all its threads' branches in turn?
    pattern: divergence
    params:
      path_run: [1, 64]
      paths: [1, 2, 4, 32]
    baseline: {paths: 1}
    claims:
      - says: Four branches in a warp take about four times as long
        slower: {paths: 4}
        than: {paths: 1}
        where: {path_run: 1}
        metric: time
        by: 4
        within: 25%
      - says: Branches are free when whole warps take them
        same: {paths: 4}
        as: {paths: 1}
        where: {path_run: 64}
        metric: time
        within: 10%

  # Relying on a warp's lock-step instead is unsafe, so this asks what the safe way costs.
  - name: barrier
    question: 3. What does a team barrier at every step cost?
    pattern: divergence
    params:
      teams: [1, full]
      work: [1, 32]
      barrier: [none, every_step]
      steps: 256
    baseline: {barrier: none}
    claims:
      - says: The barrier adds less than 10%
        same: {barrier: every_step}
        as: {barrier: none}
        metric: time
        within: 10%
