# shellcheck shell=bash
# Finds what is missing, and installs it with apt or says how to get it.

# What shows that it is there | Debian's packages | conda-forge's.
declare -A needs
needs[build]="
command cmake                  | cmake              | cmake
command ninja                  | ninja-build        | ninja
command ${CXX:-c++}            | g++                | cxx-compiler
command ar                     | binutils           | binutils
header benchmark/benchmark.h   | libbenchmark-dev   | benchmark
header CLI/CLI.hpp             | libcli11-dev       | cli11
header fmt/format.h            | libfmt-dev         | fmt
header hwloc.h                 | libhwloc-dev       | libhwloc
header hwy/highway.h           | libhwy-dev         | libhwy
header nlohmann/json.hpp       | nlohmann-json3-dev | nlohmann_json
header xxhash.h                | libxxhash-dev      | xxhash
header yaml-cpp/yaml.h         | libyaml-cpp-dev    | yaml-cpp"
needs[report]="
module jinja2                  | python3-jinja2     | jinja2
module matplotlib              | python3-matplotlib | matplotlib-base"
needs[test]="
command git                    | git                | git
command patch                  | patch              | patch
header gtest/gtest.h           | libgtest-dev       | gtest
header gmock/gmock.h           | libgmock-dev       | gmock
module jsonschema              | python3-jsonschema | jsonschema
module numpy                   | python3-numpy      | numpy
module pandas                  | python3-pandas     | pandas
module pytest                  | python3-pytest     | pytest
module scipy                   | python3-scipy      | scipy
module yaml                    | python3-yaml       | pyyaml"
# Had from the first build on, so that a later script does not start the build again to use it.
needs[cache]="
command ccache                 | ccache             |"
needs[parser]="
header tree_sitter/api.h       | libtree-sitter-dev | libtree-sitter"
needs[pip]="
module pip                     | python3-pip        |"

# The tests that use these skip without them.
needs[optional]="
command chromium               | chromium           |
command mpirun                 | openmpi-bin        | openmpi
command mpicxx                 | libopenmpi-dev     | openmpi
command fish                   | fish               |
command zsh                    | zsh                |
file /usr/share/benchmark/compare.py | libbenchmark-tools |"
needs[slurm]="
file /usr/sbin/munged          | munge              |
file /usr/sbin/slurmctld       | slurmctld          |
file /usr/sbin/slurmd          | slurmd             |
command sbatch                 | slurm-client       |"
needs[lint]="
command clang-format           | clang-format       | clang-format
command clang-tidy             | clang-tidy libomp-dev | clang-tools llvm-openmp
command shellcheck             | shellcheck         | shellcheck
module ensurepip               | python3-venv       | pip"
needs[sanitize]="
command clang++                | clang              | clangxx
runtime fuzzer                 | libclang-rt-dev    | compiler-rt"

has_module() { "$KAPBENCH_PYTHON" -c "import importlib.util as u; exit(not u.find_spec('$1'))" 2>/dev/null; }

# The one interpreter of reports and tests: the user's choice, an active environment's if it can draw, or else
# the system's, which sees what apt installs. The first on PATH may be a version manager's, which does not.
if [[ -z ${KAPBENCH_PYTHON:-} ]]; then
  KAPBENCH_PYTHON=${VIRTUAL_ENV:-${CONDA_PREFIX:-/usr}}/bin/python3
  has_module matplotlib || KAPBENCH_PYTHON=/usr/bin/python3
fi
export KAPBENCH_PYTHON

# Looks under the prefixes that find_package searches.
has_header() {
  local prefixes prefix
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:$PATH:/usr/local:/usr"
  for prefix in "${prefixes[@]}"; do
    [[ ! -e ${prefix%/bin}/include/$1 ]] || return 0
  done
  return 1
}

is_there() {
  case $1 in
    command) has "$2" ;;
    file) [[ -e $2 ]] ;;
    header) has_header "$2" ;;
    module) has_module "$2" ;;
    runtime) has clang++ && compgen -G "$(clang++ -print-runtime-dir)/libclang_rt.$2*" >/dev/null ;;
  esac
}

# missing debian|conda GROUP... prints the packages to install.
missing() {
  local system=$1 group probe debian conda kind name
  for group in "${@:2}"; do
    while IFS='|' read -r probe debian conda; do
      read -r kind name <<<"$probe"
      if [[ -n $kind ]] && ! is_there "$kind" "$name"; then
        if [[ $system == debian ]]; then echo "$debian"; else echo "$conda"; fi
      fi
    done <<<"${needs[$group]}"
  done | xargs -r
}

# A new environment hides the system's compiler and Python, so it needs the whole list.
all_conda_packages() (
  # shellcheck disable=SC2317  # missing calls it
  is_there() { false; }
  missing conda "$@"
)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Only members of an administrators' group are asked for a password: on a cluster a refused sudo is reported.
can_install() {
  [[ -z ${offline:-} ]] && has apt-get || return 1
  ((EUID == 0)) && return
  has sudo || return 1
  sudo -n -l apt-get >/dev/null 2>&1 || [[ -t 0 && " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]]
}

update_package_lists() {
  [[ -n ${lists_are_fresh:-} ]] && return
  # One broken third-party source fails the update, yet leaves the distribution's own lists usable.
  quietly as_root apt-get update -q || true
  lists_are_fresh=yes
}

apt_install() {
  say "Installing with apt: $*"
  update_package_lists
  quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}

# require GROUP...
require() {
  local packages conda
  read -ra packages <<<"$(missing debian "$@")"
  ((${#packages[@]} > 0)) || return 0
  if [[ -n ${offline:-} ]]; then
    use_tools
    conda=$(missing conda "$@")
    [[ -z $conda ]] || fail "still missing: $conda" "scripts/download brings only what scripts/quickstart needs."
    return
  fi
  if can_install; then
    apt_install "${packages[@]}"
    conda=$(missing conda "$@")
    [[ -z $conda ]] || fail "still missing: $conda" \
      "Python's packages are looked for in $KAPBENCH_PYTHON. Add them there, or set KAPBENCH_PYTHON=/usr/bin/python3."
    return
  fi
  conda=$(all_conda_packages "$@" parser)
  fail "some packages are missing, and installing them takes apt and root" "" \
    "With root, on Debian or Ubuntu:" "  apt-get install ${packages[*]}" "" \
    "Without root, from conda-forge:" "  micromamba create -n kapbench -c conda-forge $conda" \
    "  micromamba activate kapbench"
}

# prefer GROUP... installs those that this machine can get.
prefer() {
  local package packages=()
  for package in $(missing debian "$@"); do
    if can_install && update_package_lists && [[ $(apt-cache show "$package" 2>/dev/null) ]]; then
      packages+=("$package")
    else
      say "Going on without $package, which is optional"
    fi
  done
  ((${#packages[@]} == 0)) || apt_install "${packages[@]}"
}

# Debian starts a daemon when it installs one. The test runs its own, so those that are new are switched off.
require_slurm() {
  local packages package
  read -ra packages <<<"$(missing debian slurm)"
  ((${#packages[@]} > 0)) || return 0
  if ((EUID != 0)) || ! has apt-get; then fail "the Slurm test needs root, and: ${packages[*]}"; fi
  apt_install "${packages[@]}"
  for package in "${packages[@]}"; do
    [[ -e /etc/init.d/$package ]] || continue
    quietly invoke-rc.d "$package" stop
    quietly update-rc.d "$package" disable
  done
}
