# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # build.sh shares its variables with this file
# Finds this machine's GPU, and an installed Kokkos for it.

# Prints "BACKEND ARCHITECTURE NAME" for the first GPU, with a - for an unknown architecture. It asks the
# vendors' tools, as no kapbench is built yet.
find_gpu() {
  local found
  if found=$(nvidia-smi -L 2>/dev/null) && [[ $found =~ ^GPU\ [0-9]+:\ ([^\(]*[^\(\ ]) ]]; then
    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -En '1s/^([0-9]+)\.([0-9])$/\1\2/p')
    echo "CUDA ${found:--} ${BASH_REMATCH[1]}"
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
  local built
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
}

has_cuda_compiler() {
  local home
  has "${CUDACXX:-nvcc}" && return
  for home in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${CUDA_ROOT:-}" /usr/local/cuda "$cache/cuda"; do
    [[ -z $home || ! -x $home/bin/nvcc ]] || return 0
  done
  return 1
}

# The five questions need none, so a failure ends nothing.
provide_cuda_compiler() {
  has_cuda_compiler && return
  prefer pip
  "$root/scripts/get-cuda" || say "Going on without a CUDA compiler, which only .cu files need"
}

# explain_missing_kokkos BACKEND ARCHITECTURE NAME
explain_missing_kokkos() {
  local variant
  case $1:$2 in
    CUDA:*) variant="+cuda +wrapper cuda_arch=${2/-/ARCH}" ;;
    HIP:*) variant="+rocm amdgpu_target=${2/-/ARCH}" ;;
    *) variant="+sycl" ;;
  esac
  say "The five questions were measured on the CPU, NOT on the $3."
  if [[ -n ${near_miss:-} ]]; then
    say "The Kokkos in $near_miss suits that GPU, but Kokkos Kernels was not found: set KokkosKernels_ROOT."
  else
    say "For that GPU, install Kokkos 4 or later with $1, and Kokkos Kernels. With Spack:"
    say "  spack install kokkos-kernels ^kokkos cxxstd=20 +openmp $variant"
  fi
  say "Then run this again; --kokkos PREFIX names one that it does not find."
}
