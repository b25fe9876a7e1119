# shellcheck shell=bash
# Builds OpenMP and Serial Kokkos and Kokkos Kernels from Debian's trilinos source package, without root.
# Debian's binary Kokkos will not do: it is Serial only.

# source_lines APT_OPTION... prints deb-src lines for the distribution's own mirror, signed by its own keys.
source_lines() {
  local origin
  for origin in Debian Ubuntu; do
    # shellcheck disable=SC2016  # apt expands these
    apt-get "$@" indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' "Origin: $origin" 'Identifier: Packages' |
      sed -En "/ (main|universe)$/s|^|deb-src [signed-by=/usr/share/keyrings/${origin,}-archive-keyring.gpg] |p"
  done | sort -u
}

# Leaves kokkos/ and kokkos-kernels/ in the current folder. apt's lists stay there too, not in the system.
fetch_kokkos_sources() {
  local private=(-q -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
  mkdir -p lists/partial
  source_lines >sources.list
  if [[ ! -s sources.list ]]; then
    # A fresh image has no lists, and this user may not be allowed to fetch the system's.
    quietly apt-get "${private[@]}" update || true
    source_lines "${private[@]}" >sources.list
  fi
  [[ -s sources.list ]] || fail "apt reaches no mirror of Debian or Ubuntu, so there is no Kokkos to build" \
    "Point to an installed Kokkos and Kokkos Kernels with --kokkos PREFIX."
  private+=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null)
  quietly apt-get "${private[@]}" update
  quietly apt-get "${private[@]}" source --download-only trilinos
  tar -xf trilinos_*.orig.tar.* --strip-components=2 --wildcards --no-wildcards-match-slash \
    '*/packages/kokkos' '*/packages/kokkos-kernels'
}

# install_library FOLDER PREFIX CMAKE_OPTION...
install_library() {
  # Kokkos 3.4 counts on other headers to bring <cstdint>, which from GCC 13 on they do not. Its many
  # warnings would bury an error.
  local -x CXXFLAGS="${CXXFLAGS:-} -w -include cstdint"
  quietly cmake -S "$1" -B "$1-build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20 \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON "-DCMAKE_INSTALL_PREFIX=$2" "${@:3}"
  quietly cmake --build "$1-build" -j "${jobs:?}" --target install
}

# build_debian_kokkos PREFIX. The mark comes last, so that an interrupted build starts again.
build_debian_kokkos() (
  local prefix=$1
  mkdir -p "${prefix%/*}"
  exec 9>"$prefix.lock"
  flock 9
  [[ ! -e $prefix/.complete ]] || return 0
  say "Building Kokkos and Kokkos Kernels from Debian's source package into $prefix (once, about a minute)"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  fetch_kokkos_sources
  install_library kokkos "$prefix" -DKokkos_ENABLE_OPENMP=ON -DKokkos_ENABLE_SERIAL=ON
  install_library kokkos-kernels "$prefix" "-DKokkos_ROOT=$prefix" -DKokkosKernels_ADD_DEFAULT_ETI=OFF
  touch "$prefix/.complete"
)
