# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh shares its variables with this file
# Chooses and fetches a CUDA compiler and its disassembler for a card and a driver. Both are in variables, and empty if unknown:
# `cuda_arch`, such as 90, and `cuda_driver`, such as 580.

# read_cuda_option OPTION VALUE
read_cuda_option() {
  if [[ $1 == --cuda-arch ]]; then
    [[ $2 =~ ^(sm_?|compute_)?([1-9][0-9]?)\.?([0-9])[af]?$ ]] ||
      fail "--cuda-arch takes one compute capability, such as 80 for an A100 or 90 for an H100, and not '$2'"
    cuda_arch=${BASH_REMATCH[2]}${BASH_REMATCH[3]}
  else
    [[ $2 =~ ^([1-9][0-9]{2,3})(\.[0-9]+)*$ ]] ||
      fail "--cuda-driver takes the version of NVIDIA's driver, such as 550 or 550.54.15, and not '$2'"
    cuda_driver=${BASH_REMATCH[1]}
  fi
}

# ask_nvidia FIELD prints it for the first GPU that CUDA would show.
ask_nvidia() {
  local visible=${CUDA_VISIBLE_DEVICES:-0} answer query=("--query-gpu=$1" "--format=csv,noheader")
  answer=$(nvidia-smi -i "${visible%%,*}" "${query[@]}" 2>/dev/null) ||
    answer=$(nvidia-smi "${query[@]}" 2>/dev/null) || answer=
  echo "${answer%%$'\n'*}"
}

own_cuda_arch() { ask_nvidia compute_cap | sed -En 's/^([0-9]+)\.([0-9])$/\1\2/p'; }

# What no option has named is this machine's.
settle_card() {
  cuda_arch=${cuda_arch:-$(own_cuda_arch)}
  cuda_driver=${cuda_driver:-$(ask_nvidia driver_version | sed -En 's/^([0-9]+)\..*/\1/p')}
}

# A driver runs what any compiler of its own major version of CUDA makes, or of an older one.
driver_runs() { [[ -z $cuda_driver ]] || (($1 <= (cuda_driver >= 580 ? 13 : cuda_driver >= 525 ? 12 : 11))); }

cuda_release() { "$1" --version 2>/dev/null | sed -En 's/.*release ([0-9]+\.[0-9]+).*/\1/p'; }
cuda_major() { cuda_release "$1" | cut -d. -f1; }

# Prints the compilers that are installed, in the order in which kapbench looks for them.
installed_nvccs() {
  local home
  {
    type -ap "${CUDACXX:-nvcc}" || true
    for home in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${CUDA_ROOT:-}" /usr/local/cuda; do
      [[ -z $home || ! -x $home/bin/nvcc ]] || echo "$home/bin/nvcc"
    done
  } | xargs -rd '\n' readlink -f | awk '!seen[$0]++'
}

# why_nvcc_is_unfit NVCC OLDEST_RELEASE prints nothing for one that serves the card and the driver.
why_nvcc_is_unfit() {
  local release
  release=$(cuda_release "$1")
  if [[ -z $release ]]; then
    echo "it does not run"
  elif ! printf '%s\n' "$2" "$release" | sort -CV; then
    echo "it is CUDA $release, and this takes $2 or later"
  elif ! driver_runs "${release%.*}"; then
    echo "it is CUDA $release, which driver $cuda_driver cannot run"
  elif [[ -n $cuda_arch && " $("$1" --list-gpu-code | xargs) " != *" sm_$cuda_arch "* ]]; then
    echo "it is CUDA $release, which cannot compile for sm_$cuda_arch"
  fi
}

# Prints nothing if there is a CUDA for the card and the driver. CUDA 11 will not do: it has no C++20.
why_no_cuda() {
  if ! driver_runs 12; then
    echo "NVIDIA's driver $cuda_driver is too old: CUDA 12 needs 525 or later"
  elif ((${cuda_arch:-50} < 50)); then
    echo "sm_$cuda_arch is too old: CUDA 12 starts at sm_50"
  fi
}

# Prints the release to fetch: one that kapbench is tested with, or for a later card the newest of CUDA 13.
cuda_to_fetch() {
  if ! driver_runs 13 || ((${cuda_arch:-75} < 75 || ${cuda_arch:-0} == 101)); then
    echo 12.9
  elif [[ ${cuda_arch:-75} =~ ^(75|8[06789]|90|10[03]|110|12[01])$ ]]; then
    echo 13.0
  else
    echo 13
  fi
}

# fetch_cuda RELEASE FOLDER. PyPI has no nvcc of CUDA 12.
fetch_cuda() {
  if [[ $1 == 12.* ]]; then
    conda_create "$2" "cuda-version=$1" cuda-nvcc-impl cuda-cupti-dev cuda-driver-dev
    return
  fi
  rm -rf "$2" "$2.part"
  pip_install "$2.part" "cuda-toolkit[nvcc,cccl,cupti]==$1.*"
  mv "$2.part/nvidia/cu13" "$2"
  rm -rf "$2.part"
  # The packages lack the names that a linker looks for.
  ln -s libcupti.so.13 "$2/lib/libcupti.so"
  ln -s libcudart.so.13 "$2/lib/libcudart.so"
  ln -s lib "$2/lib64"
}

# fetch_nvdisasm MAJOR FOLDER. PyPI has none of CUDA 12, and that of 13 cannot read sm_70 and older.
fetch_nvdisasm() (
  local work file
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  if (($1 <= 12)); then
    conda_create "$work/conda" --no-deps cuda-nvdisasm=12.9
    file=$work/conda/bin/nvdisasm
  else
    pip_install "$work" "nvidia-cuda-nvdisasm==$1.*"
    file=$work/nvidia/cu$1/bin/nvdisasm
  fi
  install -D "$file" "$2/bin/nvdisasm"
)

# get_nvdisasm MAJOR prints the path of the disassembler for that version of CUDA, which it fetches once.
get_nvdisasm() (
  local home=$cache/nvdisasm-$1
  mkdir -p "$cache"
  exec 9>"$cache/nvdisasm.lock"
  flock 9
  get_once "NVIDIA's nvdisasm" "$home" "$cache" fetch_nvdisasm "$1"
  # Where kapbench looks for one.
  rm -rf "$cache/nvdisasm"
  ln -s "nvdisasm-$1" "$cache/nvdisasm"
  echo "$home/bin/nvdisasm"
)

has_nvdisasm_beside() { [[ -x ${1%/*}/nvdisasm ]]; }

# nvdisasm_for NVCC prints the path of a disassembler for what it compiles. A CUDA that these scripts have fetched
# gets a copy, so that each release keeps its own.
nvdisasm_for() {
  local beside=${1%/*}/nvdisasm fetched
  if ! has_nvdisasm_beside "$1"; then
    fetched=$(get_nvdisasm "$(cuda_major "$1")") || return
    [[ $1 == "$cache"/cuda-*/bin/nvcc ]] && install "$fetched" "$beside" || beside=$fetched
  fi
  echo "$beside"
}

# Prints the folder of a CUDA for the card and the driver, which it fetches once. Each release has its own, since a
# program that was built with one loads its runtime from there.
get_cuda() (
  local release home why
  why=$(why_no_cuda)
  [[ -z $why ]] || fail "$why"
  release=$(cuda_to_fetch)
  home=$cache/cuda-$release
  mkdir -p "$cache"
  exec 9>"$home.lock"
  flock 9
  get_once "NVIDIA's CUDA $release" "$home" "$cache" fetch_cuda "$release"
  why=$(why_nvcc_is_unfit "$home/bin/nvcc" 12.0)
  [[ -z $why ]] || fail "no CUDA serves sm_$cuda_arch${cuda_driver:+ with driver $cuda_driver}." "Of $home: $why."
  # Where kapbench looks for a compiler.
  rm -rf "$cache/cuda"
  ln -s "cuda-$release" "$cache/cuda"
  echo "$home"
)

# fetch_nvidia_headers FOLDER
fetch_nvidia_headers() (
  local work
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  pip_install "$work" 'cuda-toolkit[cudart,nvml]==13.0.*'
  mkdir -p "$1" && cp "$work"/nvidia/cu13/include/{cuda,nvml}.h "$1"
)

# Prints a folder with cuda.h and nvml.h, which it fetches once. PyPI's toolkit has no nvml.h, and a build with
# these two runs on the drivers of CUDA 12 too.
get_nvidia_headers() (
  local home=$cache/nvidia-headers
  mkdir -p "$cache"
  exec 9>"$home.lock"
  flock 9
  get_once "NVIDIA's cuda.h and nvml.h" "$home" "$home" fetch_nvidia_headers
  echo "$home"
)
