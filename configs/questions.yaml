# yaml-language-server: $schema=schema.json
# Five questions that GPU programmers keep asking. docs/answers.md has the answers of two machines.
include:
  - questions/1-prefetch.yaml
  - questions/2-select.yaml
  - questions/3-same-address.yaml
  - questions/4-overlap.yaml
  - questions/5-chunks.yaml
