# yaml-language-server: $schema=../schema.json
experiments:
  - name: select
    question: 2. What is the best way to pick one of two neighbours in scratch?
    pattern: scratch_select
    params:
      sign_run: [1, 64]
      form: [branch, ternary, index, blend]
    baseline: {form: branch}
    claims:
      - says: Branch, ternary and index cost the same
        same: {form: [ternary, index]}
        as: {form: branch}
      - says: Blending both neighbours wins, since it has no conflicts
        faster: {form: blend}
        than: {form: branch}
        about: banks
      - says: It matters whether neighbouring threads share a sign
        faster: {sign_run: 64}
        than: {sign_run: 1}
        by: 1.05

  - name: select-conflicts
    question: 2. Are bank conflicts a minor effect beside that?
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
