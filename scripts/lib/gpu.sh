# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # build.sh shares its variables with this file
# Finds this machine's GPU, and an installed Kokkos or a compiler for it.

# Prints "BACKEND ARCHITECTURE NAME" for the first GPU, with a - for an unknown architecture. It asks the
# vendors' tools, as no kapbench is built yet.
find_gpu() {
  local found listed=''
  if has nvidia-smi && ! listed=$(nvidia-smi -L 2>&1); then say "nvidia-smi fails: ${listed%%$'\n'*}"; fi
  if [[ $'\n'$listed == *$'\n'GPU\ * ]]; then
    found=$(own_cuda_arch)
    if [[ -z ${cuda_arch:-} ]] && (($(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sort -u | wc -l) > 1)); then
      say "The GPUs differ, and this build is for the $(ask_nvidia name) (sm_$found). For another, give --cuda-arch."
    fi
    echo "CUDA ${found:--} $(ask_nvidia name)"
  elif [[ $(rocminfo 2>/dev/null) =~ Name:\ +(gfx[0-9a-f]+) ]]; then
    echo "HIP ${BASH_REMATCH[1]} AMD ${BASH_REMATCH[1]}"
  elif [[ -e /dev/kfd ]]; then
    echo "HIP - AMD GPU"
  elif [[ $(sycl-ls 2>/dev/null) =~ :gpu[^,]*,\ ([^\[]*[^\[\ ]) ]]; then
    echo "SYCL - ${BASH_REMATCH[1]}"
  fi
}

# suits PREFIX BACKEND ARCHITECTURE. Kokkos refuses a card of another generation than it was built for.
suits() {
  [[ -n $(kokkos_package "$1") && $(kokkos_fact "$1" DEVICES) == *$2* ]] || return 1
  local built compiler
  # See src/device/kokkos/kokkos.hpp.
  ! grep -qs '^set(PACKAGE_VERSION "3\.' "$(kokkos_package "$1")/KokkosConfigVersion.cmake" || return 1
  if [[ $(kokkos_fact "$1" CXX_COMPILER_ID) == NVIDIA ]]; then
    compiler=$(kokkos_fact "$1" CXX_COMPILER_VERSION)
    [[ -z $compiler ]] || driver_runs "${compiler%%.*}" || return 1
  fi
  built=$(kokkos_fact "$1" ARCH)
  case $2:$3 in
    *:-) ;;
    CUDA:*) [[ $built =~ (KEPLER|MAXWELL|PASCAL|VOLTA|TURING|AMPERE|ADA|HOPPER|BLACKWELL)([0-9]+) ]] &&
      ((BASH_REMATCH[2] / 10 == $3 / 10 && BASH_REMATCH[2] <= $3)) ;;
    HIP:*) [[ ${built,,} == *"${3#gfx}"* ]] ;;
  esac
}

has_kokkos_kernels() { compgen -G "$1/lib*/cmake/KokkosKernels" >/dev/null; }

# The prefixes that the environment names, as a loaded module or package does.
prefixes_in_environment() {
  local name
  for name in CMAKE_PREFIX_PATH $(compgen -e | grep -i 'kokkos\|trilinos') CONDA_PREFIX PATH; do
    tr : '\n' <<<"${!name:-}"
  done | sed -En 's,/(bin|lib[^/]*/cmake/Kokkos[A-Za-z]*)/?$,,; \,^/,p'
}

# take_kokkos BACKEND ARCHITECTURE reads prefixes, and sets `kokkos` and KokkosKernels_ROOT to the first pair
# that suits. `near_miss` tells of one that lacks only Kokkos Kernels.
take_kokkos() {
  local prefixes prefix other built_with
  mapfile -t prefixes
  for prefix in "${prefixes[@]}"; do
    suits "$prefix" "$1" "$2" || continue
    near_miss=$prefix
    for other in "$prefix" "${prefixes[@]}"; do
      has_kokkos_kernels "$other" || continue
      built_with=$(sed -En 's/^find_dependency\(Kokkos HINTS "?([^")]+).*/\1/p' \
        "$other"/lib*/cmake/KokkosKernels/KokkosKernelsConfig.cmake 2>/dev/null)
      [[ $other == "$prefix" || ! -e $built_with || $built_with -ef $(kokkos_package "$prefix") ]] || continue
      kokkos=$prefix
      export KokkosKernels_ROOT=$other
      return 0
    done
  done
  return 1
}

# `module` is a shell function, which a script does not always inherit. It reads unset variables.
modules() {
  local status=0
  set +u
  # shellcheck source=/dev/null
  has module || source "${MODULESHOME:-/none}/init/bash" 2>/dev/null || true
  module "$@" 2>&1 || status=$?
  set -u
  return "$status"
}

# The module stays loaded, for its compiler and libraries.
take_kokkos_from_modules() {
  local names name others other
  mapfile -t names < <(modules -t avail | grep -i '^\(kokkos\|trilinos\)' | sed 's/[( ].*//' | grep -v '/$' | sort -rV)
  for name in "${names[@]}"; do
    mapfile -t others < <(printf '%s\n' "${names[@]}" | grep -i '^kokkos.\?kernels')
    for other in "" "${others[@]}"; do
      if (modules load "$name" ${other:+"$other"} >/dev/null && take_kokkos "$@" < <(prefixes_in_environment)); then
        say "Loading the module $name $other"
        modules load "$name" ${other:+"$other"} >/dev/null
        take_kokkos "$@" < <(prefixes_in_environment)
        return
      fi
    done
  done
  return 1
}

prefixes_in_spack() {
  local spack name
  spack=$(type -P spack || echo "${SPACK_ROOT:-/none}/bin/spack")
  for name in kokkos kokkos-kernels trilinos; do
    "$spack" find --format '{prefix}' "$name" 2>/dev/null || true
  done
}

# find_gpu_kokkos BACKEND ARCHITECTURE sets `kokkos` if one is installed.
find_gpu_kokkos() {
  take_kokkos "$@" < <(prefixes_in_environment) || take_kokkos_from_modules "$@" ||
    take_kokkos "$@" < <(prefixes_in_spack) || true
  [[ -n $kokkos || -z ${near_miss:-} ]] ||
    say "The Kokkos in $near_miss suits the GPU, but Kokkos Kernels was not found: set KokkosKernels_ROOT to use it."
}

# Each nvcc refuses a g++ that is newer than itself, and fails on the headers of a newer C library.
nvcc_takes_compiler() {
  "$1" -ccbin "$(command -v "${CXX:-c++}")" -std=c++20 -include cmath -include string -x cu -ptx /dev/null \
    -o /dev/null >/dev/null 2>&1
}

# find_cuda_compiler OLDEST_RELEASE [CHECK] sets `nvcc` to one that is installed, or else to one that it fetches.
find_cuda_compiler() {
  local why home
  while read -r nvcc; do
    why=$(why_nvcc_is_unfit "$nvcc" "$1")
    [[ -n $why ]] || "${2:-true}" "$nvcc" || why="it does not work with ${CXX:-c++}"
    [[ -n $why ]] || return 0
    say "Passing over $nvcc: $why"
  done < <(installed_nvccs)
  [[ -n $offline ]] || prefer pip
  home=$(get_cuda) && nvcc=$home/bin/nvcc
}

# The CPU's patterns need none, so a failure ends nothing.
provide_cuda_compiler() {
  find_cuda_compiler 12.0 || say "Going on without a CUDA compiler, which only .cu files need"
}

# Sets `nvidia_headers`, unless the toolkit of `nvcc` has both. Without them a build can do less, and says so.
provide_nvidia_headers() {
  local home=${nvcc%/bin/nvcc}
  nvidia_headers=
  [[ -n $nvcc && -e $home/include/cuda.h ]] &&
    grep -qs nvmlDeviceGetCurrentClocksEventReasons "$home/include/nvml.h" && return
  [[ -n $offline || -e $cache/nvidia-headers/.complete ]] || prefer pip
  nvidia_headers=$(get_nvidia_headers) || say "Going on with those of NVIDIA's headers that CMake finds"
}

# Sets `nvdisasm`. A Kokkos for CUDA leaves `nvcc` empty, and kapbench then takes the machine's.
provide_nvdisasm() {
  local compiler=${nvcc:-$(installed_nvccs | sed -n 1p)}
  nvdisasm=
  [[ -n $compiler && -n $(cuda_major "$compiler") ]] || return 0
  has_nvdisasm_beside "$compiler" || [[ -n ${offline:-} || -e $cache/nvdisasm ]] || prefer pip
  nvdisasm=$(nvdisasm_for "$compiler") || say "Going on without nvdisasm, so 'explain' will give no time or advice"
}

# Makes sure of a C++ compiler that `nvcc` takes.
provide_host_compiler() {
  nvcc_takes_compiler "$nvcc" && return
  say "$nvcc does not work with ${CXX:-c++} and this system's C library"
  use_tools
  nvcc_takes_compiler "$nvcc" || fail "$nvcc does not work with $CXX either"
}

# explain_missing_kokkos BACKEND ARCHITECTURE NAME
explain_missing_kokkos() {
  local variant=+sycl why
  say "The questions were measured on the CPU, NOT on the $3."
  if [[ $1 == CUDA ]]; then
    why=$(why_no_cuda)
    [[ -n $why || -n $cuda_arch ]] || why="nvidia-smi does not tell its compute capability: give it with --cuda-arch"
    say "${why:-No CUDA compiler could be had for it: see the error above, and run this again}."
    return
  fi
  [[ $1 != HIP ]] || variant="+rocm amdgpu_target=${2/-/ARCH}"
  say "For that GPU, install Kokkos 4 or later with $1, and Kokkos Kernels. With Spack:"
  say "  spack install kokkos-kernels ^kokkos cxxstd=20 +openmp $variant"
  say "Then run this again; --kokkos PREFIX names one that it does not find."
}
