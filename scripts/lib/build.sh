# shellcheck shell=bash
# Chooses a Kokkos and builds against it.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$lib/packages.sh"
source "$lib/conda.sh"
source "$lib/tools.sh"
source "$lib/cuda.sh"
source "$lib/grammar.sh"
source "$lib/kokkos-edits.sh"
source "$lib/debian-kokkos.sh"
source "$lib/gpu.sh"

# Sets `kokkos`, `cuda_arch`, `cuda_driver`, `offline` and `cmake_options`, and `rest` to what follows "--".
read_options() {
  kokkos=${Kokkos_ROOT:-}
  cuda_arch='' cuda_driver='' offline='' nvcc='' kokkos_is_unbuilt=''
  cmake_options=()
  rest=()
  while (($# > 0)); do
    case $1 in
      --kokkos)
        [[ -n ${2:-} ]] || fail "--kokkos takes the folder that Kokkos is installed in"
        kokkos=$2
        shift
        ;;
      --kokkos=?*) kokkos=${1#*=} ;;
      --cuda-arch | --cuda-driver) read_cuda_option "$1" "${2:-}" && shift ;;
      --cuda-arch=* | --cuda-driver=*) read_cuda_option "${1%%=*}" "${1#*=}" ;;
      --offline)
        [[ -n ${2:-} ]] || fail "--offline takes the folder that scripts/download has filled"
        offline=$2
        shift
        ;;
      --offline=?*) offline=${1#*=} ;;
      -D?*) cmake_options+=("$1") ;;
      --)
        # shellcheck disable=SC2034  # for the caller
        rest=("${@:2}")
        break
        ;;
      -h | --help) usage && exit ;;
      *) fail "unknown option '$1'" "" "$(usage)" ;;
    esac
    shift
  done
  # The shell leaves the ~ of --kokkos=~/folder alone.
  [[ -z $kokkos ]] || kokkos=$(kokkos_prefix "${kokkos/#\~\//$HOME/}")
  [[ -z $offline ]] || open_downloads "${offline/#\~\//$HOME/}"
}

# The card and the driver are those that the folder was filled for, unless options name others.
open_downloads() {
  local arch driver
  [[ -s $1/card.txt ]] || fail "scripts/download has not filled '$1'"
  offline=$(cd "$1" && pwd)
  read -r arch driver <"$offline/card.txt"
  cuda_arch=${cuda_arch:-${arch#-}}
  cuda_driver=${cuda_driver:-${driver#-}}
}

# kokkos_package PREFIX prints the folder of Kokkos's CMake package, if there is one.
kokkos_package() {
  local folder
  [[ -n $1 ]] || return 0
  for folder in "$1"/lib*/cmake/Kokkos "$1"/lib/*/cmake/Kokkos; do
    if [[ -e $folder/KokkosConfigCommon.cmake ]]; then
      echo "$folder"
      return
    fi
  done
}

# Prints the absolute path of a folder that has a Kokkos. CMake would quietly take another Kokkos instead.
kokkos_prefix() {
  [[ -n $(kokkos_package "$1") ]] ||
    fail "no Kokkos is installed in '$1'" "Give the prefix of an install: the folder with lib/cmake/Kokkos in it."
  (cd "$1" && pwd)
}

# kokkos_fact PREFIX NAME prints what Kokkos recorded as Kokkos_NAME when it was built.
kokkos_fact() {
  local package
  package=$(kokkos_package "$1")
  [[ -z $package ]] || sed -En "s/^set\(Kokkos_$2 \"?([^\"]*)\"?\)$/\1/Ip" "$package/KokkosConfigCommon.cmake"
}

# Sets `kokkos`, unless the user has, to the place of a build of Debian's source, which configure_with_kokkos makes if
# it is not there. With the word "cuda" it is for `cuda_arch`.
take_debian_kokkos() {
  [[ -z $kokkos ]] || return 0
  local compilers
  compilers=$(command -v "${CXX:-c++}")
  kokkos=$cache/kokkos
  kokkos_for=()
  if [[ ${1:-} == cuda ]]; then
    kokkos_for=("$cuda_arch" "$nvcc")
    kokkos+=-sm$cuda_arch
    compilers+=" $nvcc $(cuda_release "$nvcc") $(cksum <"$lib/kokkos-edits.sh")"
  fi
  # Another compiler, such as a conda environment's, has other headers and libraries.
  [[ $compilers == /usr/bin/c++ ]] || kokkos+=-$(cksum <<<"$compilers" | cut -d' ' -f1)
  [[ -e $kokkos/.complete ]] || kokkos_is_unbuilt=yes
}

# choose_kokkos BACKEND ARCHITECTURE sets `kokkos` and `nvcc`, for the card of --cuda-arch or else for that GPU.
# A GPU that no compiler serves leaves the CPU, unless it was asked for.
choose_kokkos() {
  local asked=$cuda_arch backend=$1 architecture=$2
  [[ -z $asked ]] || backend=CUDA architecture=$asked
  settle_card
  if [[ -n $kokkos ]]; then
    [[ -z $asked || $kokkos == "$cache"/kokkos-sm"$asked"-* ]] || suits "$kokkos" CUDA "$asked" ||
      fail "the Kokkos in '$kokkos' is not one for sm_$asked${cuda_driver:+ and driver $cuda_driver}"
  elif [[ -n $backend ]]; then
    find_gpu_kokkos "$backend" "$architecture"
  fi
  if [[ -n $kokkos || $backend != CUDA || -z $cuda_arch ]]; then
    # A Kokkos for CUDA brings its own.
    [[ -n $kokkos && $(kokkos_fact "$kokkos" CXX_COMPILER_ID) == NVIDIA ]] || provide_cuda_compiler
  elif find_cuda_compiler 12.6 nvcc_takes_compiler; then # an older one has no counters
    provide_host_compiler
    [[ -n $cuda_driver || $(cuda_major "$nvcc") == 12 ]] ||
      say "CUDA 13 needs NVIDIA's driver 580 or later. If the GPU's is older, give its version with --cuda-driver."
    take_debian_kokkos cuda
  elif [[ -n $asked ]]; then
    exit 2
  fi
  take_debian_kokkos
}

# The nodes with the GPUs may have an older processor than the one that builds. The user's option comes later, and wins.
build_for_any_node() {
  local level=
  [[ $(uname -m) != x86_64 ]] || level=x86-64-v3
  cmake_options=("-DKAPBENCH_HOST_ARCH=$level" "${cmake_options[@]}")
}

# The compiler that Kokkos was built with, unless CXX names one. For CUDA that is the host's compiler:
# cmake/nvcc-launcher sends the files that use Kokkos through nvcc.
compiler_for() {
  local compiler
  compiler=$(kokkos_fact "$1" CXX_COMPILER)
  if [[ -n ${CXX:-} || ! -x $compiler || $compiler == */nvcc_wrapper ]]; then compiler=${CXX:-c++}; fi
  command -v "$compiler" || fail "there is no compiler '$compiler'"
}

# configure FOLDER KOKKOS CMAKE_OPTION... An empty KOKKOS makes a build without one.
configure() {
  local folder=$1 prefix=$2 compiler launcher='' toolchain has_kokkos=OFF which='no Kokkos'
  compiler=$(compiler_for "$prefix")
  [[ -z $prefix ]] || has_kokkos=ON which="the Kokkos in $prefix ($(kokkos_fact "$prefix" DEVICES))"
  say "Configuring ${folder#"$root"/} with $compiler and $which"
  if has ccache && [[ $compiler != */nvcc_wrapper ]]; then launcher=ccache; fi
  # CMake keeps the packages that it has found, whatever it is told later.
  toolchain="$compiler $prefix ${KokkosKernels_ROOT:-}"
  if [[ ! -e $folder/toolchain.txt || $(<"$folder/toolchain.txt") != "$toolchain" ]]; then
    rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
    mkdir -p "$folder"
    echo "$toolchain" >"$folder/toolchain.txt"
  fi
  [[ -v nvidia_headers ]] || provide_nvidia_headers
  [[ -v nvdisasm ]] || provide_nvdisasm
  [[ -v cuda_grammar ]] || provide_parser
  quietly cmake -S "$root" -B "$folder" -G Ninja "-DCMAKE_CXX_COMPILER=$compiler" \
    "-DCMAKE_CXX_COMPILER_LAUNCHER=$launcher" "-DKokkos_ROOT=$prefix" \
    "-DKokkosKernels_ROOT=${KokkosKernels_ROOT:-$prefix}" "-DKAPBENCH_PYTHON=$KAPBENCH_PYTHON" \
    "-DKAPBENCH_NVCC=${nvcc:-}" "-DKAPBENCH_NVDISASM=$nvdisasm" "-DKAPBENCH_NVIDIA_HEADERS=$nvidia_headers" \
    "-DKAPBENCH_CUDA_GRAMMAR=$cuda_grammar" "-DKAPBENCH_KERNELS=$has_kokkos" "${@:3}"
}

# With relative paths in ccache's keys, a second checkout costs no second build.
build() { CCACHE_BASEDIR=$root cmake --build "$1" -j "$jobs" "${@:2}"; }

# configure_with_kokkos FOLDER CMAKE_OPTION... builds `kokkos` first, if that is still to do. Most cores would idle
# meanwhile, so they start on the parts that need none. Any error in those comes again in the build.
configure_with_kokkos() {
  provide_nvidia_headers
  provide_nvdisasm
  provide_parser
  if [[ -n $kokkos_is_unbuilt ]]; then
    quietly configure "$1" "$kokkos" "${@:2}" -DKAPBENCH_KERNELS=OFF -DKAPBENCH_TESTS=OFF
    CCACHE_BASEDIR=$root nice ninja -C "$1" -j "$jobs" >/dev/null &
    # shellcheck disable=SC2064  # the number is that of this moment
    trap "kill $! 2>/dev/null || true" EXIT
    build_debian_kokkos "$kokkos" "${kokkos_for[@]}"
    # The rest goes faster beside the parts that need Kokkos.
    kill $! 2>/dev/null || true
    wait $! || true
    trap - EXIT
    kokkos_is_unbuilt=
  fi
  configure "$1" "$kokkos" "${@:2}"
}

# The tests need a build for the CPU, which must not take the place of the quickstart's for a GPU.
cpu_build_folder() {
  if grep -qsE '^flag (-arch=|--offload-arch|-fsycl)' "$root/build/share/kapbench/build-tools.txt"; then
    echo "$root/build-cpu"
  else
    echo "$root/build"
  fi
}
