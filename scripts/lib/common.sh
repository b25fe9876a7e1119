# shellcheck shell=bash
# What every script needs. Sourced, never run.

lib=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$lib/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kapbench
# nproc alone would obey OMP_NUM_THREADS, which is meant for the benchmark.
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)}
export root cache jobs

say() { printf '== %s\n' "$*" >&2; }

# Ends the script, with one line for each argument.
fail() {
  printf '%s: error: %s\n' "${0##*/}" "$1" >&2
  shift
  (($# == 0)) || printf '%s\n' "$@" >&2
  exit 2
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

has() { command -v "$1" >/dev/null; }

# Shows a command's output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  ((status == 0)) || printf '%s\n' "$output" >&2
  return "$status"
}

# downloaded NAME prints its path in the folder that --offline has named.
downloaded() {
  [[ -e ${offline:?}/$1 ]] || fail "'$offline' lacks $1" \
    "Fill it again: scripts/download FOLDER${cuda_arch:+ --cuda-arch $cuda_arch}${cuda_driver:+ --cuda-driver $cuda_driver}"
  echo "$offline/$1"
}

# get_once WHAT FOLDER ARCHIVE_TOP FETCH... fills a folder of the cache, unless that is complete, or exits. Offline it
# unpacks the archive of the folder's name into ARCHIVE_TOP, and else it runs FETCH... FOLDER. The caller holds a lock.
get_once() {
  local archive
  [[ ! -e $2/.complete ]] || return 0
  say "Getting $1 into $2"
  if [[ -n ${offline:-} ]]; then
    archive=$(downloaded "${2##*/}.tar") || exit
    mkdir -p "$3"
    tar -C "$3" --no-same-owner -xf "$archive" || exit
  else
    "${@:4}" "$2" || exit
  fi
  touch "$2/.complete"
}
