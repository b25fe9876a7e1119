# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh shares its variables with this file
# tree-sitter's grammar of CUDA, with which `explain` reads the sources that it patches.

# fetch_cuda_grammar FOLDER. Its makers' wheel has it compiled. Later releases hide its symbol, and need a newer
# tree-sitter than Debian 12 has.
fetch_cuda_grammar() (
  local work
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  pip_install "$work" tree-sitter-cuda==0.21.0
  mkdir -p "$1" && cp "$work/tree_sitter_cuda/_binding.abi3.so" "$1/tree-sitter-cuda.so" &&
    cp "$work"/tree_sitter_cuda-*.dist-info/LICENSE "$1/tree-sitter-cuda.LICENSE"
)

# Prints its folder, which it fetches once.
get_cuda_grammar() (
  local home=$cache/cuda-grammar
  mkdir -p "$cache"
  exec 9>"$home.lock"
  flock 9
  get_once "tree-sitter's grammar of CUDA" "$home" "$cache" fetch_cuda_grammar
  echo "$home"
)

# Sets `cuda_grammar`. Without it or the library a build can do less, and says so.
provide_parser() {
  [[ -n ${offline:-} ]] || prefer parser
  [[ -n ${offline:-} || -e $cache/cuda-grammar/.complete ]] || prefer pip
  # shellcheck disable=SC2034  # for the caller
  cuda_grammar=$(get_cuda_grammar) || say "Going on without the grammar, so 'explain' will write no patches"
}
