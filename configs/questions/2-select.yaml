# yaml-language-server: $schema=../schema.json
experiments:
  - name: select
    question: 2. What is the best way to pick one of two neighbours in {shared memory}?
    part_of: &question 2. What is the best way to pick one of two neighbours in {shared memory}?
    pattern: scratch_select
    params:
      sign_run: [1, 64]
      form: [branch, ternary, index, blend]
    baseline: {form: branch}
    claims:
      - says: Branch, ternary and index cost the same
        same: {form: [ternary, index]}
        as: {form: branch}
        if_holds:
          answer: "Any way: a conditional or a computed index is {speed} if and else."
          why: The compiler makes much the same code of all three.
          do: Write what reads best.
        if_fails:
          answer: "It matters here: a conditional or a computed index is {speed} if and else."
          why: "They compile to different loads: two and a select, or one at a computed address."
          do: Time both forms in your own kernel.
      - says: Blending both neighbours wins, since it has no conflicts
        faster: {form: blend}
        than: {form: branch}
        about: banks
        if_holds:
          answer: Blending both neighbours is {speed} a branch.
          do: "Blend only finite values: zero times NaN is NaN."
        if_fails:
          answer: Blending both neighbours is {speed} a branch.
          why: Blending reads twice as much.
      - says: It matters whether neighbouring threads share a sign
        faster: {sign_run: 64}
        than: {sign_run: 1}
        by: 1.05

  - name: select-conflicts
    question: 2. Are bank conflicts a minor effect beside that?
    part_of: *question
    pattern: scratch_select
    params:
      - {form: index, stride: [1, 2, 32], sign_run: 1}
      # With one sign and adjacent threads, no two of them can meet in a bank.
      - {form: index, stride: 1, sign_run: 64}
    baseline: {stride: 1, sign_run: 64}
    claims:
      - says: Bank conflicts are a minor effect at stride 1
        same: {stride: 1, sign_run: 1}
        as: {stride: 1, sign_run: 64}
        within: 10%
      - says: Bank conflicts are a minor effect at stride 32
        same: {stride: 32, sign_run: 1}
        as: {stride: 1, sign_run: 64}
        within: 10%
        if_holds: "Bank conflicts are minor: a stride of 32 words is {speed} adjacent ones."
        if_fails:
          answer: "Bank conflicts matter more: a stride of 32 words is {speed} adjacent ones."
          do: Keep neighbouring threads on neighbouring words.
