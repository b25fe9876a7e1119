#compdef kapbench
# Completion for zsh. The program says what fits, so this never goes out of date.

_kapbench() {
  local -a lines
  local found=1
  lines=(${(f)"$(print -rl -- "${(@)words[2,CURRENT]}" | ${(Q)~words[1]} completion zsh --suggest 2>/dev/null)"})
  [[ $PREFIX != --*=* ]] || compset -P 1 '*='
  if [[ $lines[-1] == :files ]]; then
    lines[-1]=()
    _files && found=0
  fi
  lines=("${(@)lines/$'\t'/:}")
  _describe kapbench lines && found=0
  return found
}

# Either loaded from $fpath at the first Tab, or sourced.
if [[ $funcstack[1] == _kapbench ]]; then _kapbench "$@"; else compdef _kapbench kapbench; fi
