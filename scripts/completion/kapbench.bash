# shellcheck shell=bash
# Completion for bash. The program says what fits, so this never goes out of date.

_kapbench() {
  local line=${COMP_LINE:0:COMP_POINT} words value
  # COMP_WORDS would split --option=value.
  # shellcheck disable=SC2162  # a backslash does join words here
  read -a words <<<"$line"
  [[ $line != *[^\\][[:space:]] ]] || words+=('')
  COMPREPLY=()
  while IFS=$'\t' read -r value _; do
    if [[ $value == :files ]]; then
      compopt -o filenames
      mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    elif [[ $value == "$2"* ]]; then
      COMPREPLY+=("$value")
    fi
  done < <(printf '%s\n' "${words[@]:1}" | "${1/#\~/$HOME}" completion bash --suggest 2>/dev/null)
}

complete -F _kapbench kapbench
