# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh shares its variables with this file
# tree-sitter's grammar of CUDA, with which `explain` reads the sources that it patches.

# Prints its folder, which it fetches once. Its makers' wheel has it compiled. Later releases hide its symbol, and
# need a newer tree-sitter than Debian 12 has.
get_cuda_grammar() (
  local home=$cache/cuda-grammar work archive
  mkdir -p "$cache"
  exec 9>"$home.lock"
  flock 9
  if [[ ! -e $home/.complete ]]; then
    say "Getting tree-sitter's grammar of CUDA into $home"
    mkdir -p "$home"
    if [[ -n ${offline:-} ]]; then
      archive=$(downloaded cuda-grammar.tar) || exit
      tar -C "$cache" --no-same-owner -xf "$archive" || exit
    else
      work=$(mktemp -d)
      trap 'rm -rf "$work"' EXIT
      pip_install "$work" tree-sitter-cuda==0.21.0
      cp "$work/tree_sitter_cuda/_binding.abi3.so" "$home/tree-sitter-cuda.so" || exit
      cp "$work"/tree_sitter_cuda-*.dist-info/LICENSE "$home/tree-sitter-cuda.LICENSE" || exit
    fi
    touch "$home/.complete"
  fi
  echo "$home"
)

# Sets `cuda_grammar`. Without it or the library a build can do less, and says so.
provide_parser() {
  [[ -n ${offline:-} ]] || prefer parser
  [[ -n ${offline:-} || -e $cache/cuda-grammar/.complete ]] || prefer pip
  # shellcheck disable=SC2034  # for the caller
  cuda_grammar=$(get_cuda_grammar) || say "Going on without the grammar, so 'explain' will write no patches"
}
