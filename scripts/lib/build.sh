# shellcheck shell=bash
# Chooses a Kokkos and builds against it.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/debian-kokkos.sh"
source "$root/scripts/lib/gpu.sh"

# Sets `kokkos` and `cmake_options`, and `rest` to what follows "--".
read_options() {
  kokkos=${Kokkos_ROOT:-}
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
}

# kokkos_package PREFIX prints the folder of Kokkos's CMake package, if there is one.
kokkos_package() {
  local folder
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
  sed -En "s/^set\(Kokkos_$2 \"?([^\"]*)\"?\)$/\1/Ip" "$(kokkos_package "$1")/KokkosConfigCommon.cmake"
}

# Sets `kokkos`, unless the user has.
provide_kokkos() {
  [[ -z $kokkos ]] || return 0
  local compiler
  compiler=$(command -v "${CXX:-c++}")
  kokkos=$cache/kokkos
  # Another compiler, such as a conda environment's, has other headers and libraries.
  [[ $compiler == /usr/bin/c++ ]] || kokkos+=-$(cksum <<<"$compiler" | cut -d' ' -f1)
  [[ ! -e $kokkos/.complete ]] || return 0
  has apt-get || fail "there is no Kokkos to build with, and no apt to fetch its source" \
    "Point to Kokkos and Kokkos Kernels with --kokkos PREFIX. From conda-forge:" \
    "  micromamba install -c conda-forge kokkos kokkos-kernels" "  $0 --kokkos \"\$CONDA_PREFIX\""
  build_debian_kokkos "$kokkos"
}

# The compiler that Kokkos was built with, unless CXX names one. For CUDA that is the host's compiler:
# Kokkos itself sends the files that use it through nvcc.
compiler_for() {
  local compiler
  compiler=$(kokkos_fact "$1" CXX_COMPILER)
  if [[ -n ${CXX:-} || ! -x $compiler || $compiler == */nvcc_wrapper ]]; then compiler=${CXX:-c++}; fi
  command -v "$compiler" || fail "there is no compiler '$compiler'"
}

# configure FOLDER KOKKOS CMAKE_OPTION...
configure() {
  local folder=$1 prefix=$2 compiler launcher='' toolchain
  compiler=$(compiler_for "$prefix")
  say "Configuring ${folder#"$root"/} with $compiler and the Kokkos in $prefix ($(kokkos_fact "$prefix" DEVICES))"
  # Behind ccache, Kokkos's launcher would not recognise the compiler that it has to replace with nvcc.
  if has ccache && [[ $(kokkos_fact "$prefix" CXX_COMPILER_ID) != NVIDIA ]]; then launcher=ccache; fi
  # CMake keeps the packages that it has found, whatever it is told later.
  toolchain="$compiler $prefix ${KokkosKernels_ROOT:-}"
  if [[ ! -e $folder/toolchain.txt || $(<"$folder/toolchain.txt") != "$toolchain" ]]; then
    rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
    mkdir -p "$folder"
    echo "$toolchain" >"$folder/toolchain.txt"
  fi
  quietly cmake -S "$root" -B "$folder" -G Ninja "-DCMAKE_CXX_COMPILER=$compiler" \
    "-DCMAKE_CXX_COMPILER_LAUNCHER=$launcher" "-DKokkos_ROOT=$prefix" \
    "-DKokkosKernels_ROOT=${KokkosKernels_ROOT:-$prefix}" "-DKAPBENCH_PYTHON=$KAPBENCH_PYTHON" "${@:3}"
}

# With relative paths in ccache's keys, a second checkout costs no second build.
build() { CCACHE_BASEDIR=$root cmake --build "$1" -j "$jobs"; }
