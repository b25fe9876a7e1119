# shellcheck shell=bash
# shellcheck disable=SC2154  # build.sh shares its variables with this file
# conda-forge's compiler, libraries and Python, for a machine whose own will not do.

# Prints the packages. This g++ and this C library are old enough for every nvcc from 12.4 on.
tool_packages() {
  local platform=linux-64
  [[ $(uname -m) != aarch64 ]] || platform=linux-aarch64
  all_conda_packages build report parser | sed "s/cxx-compiler/gxx=13 sysroot_$platform=2.28/"
}

# download_tools FOLDER leaves the packages there, with a micromamba to install them.
download_tools() {
  local packages micromamba
  read -ra packages <<<"$(tool_packages)"
  rm -rf "$1"
  mkdir -p "$1"
  CONDA_PKGS_DIRS=$1/.unpacked conda_create "$1/.unpacked/none" --download-only "${packages[@]}" micromamba
  find "$1/.unpacked" \( -name '*.conda' -o -name '*.tar.bz2' \) -not -path '*/info/*' -exec mv -t "$1" {} +
  micromamba=$(find "$1/.unpacked" -path '*/bin/micromamba' -print -quit)
  cp "$micromamba" "$1"
  rm -rf "$1/.unpacked" "$1"/micromamba-*
  (cd "$1" && sha256sum -- * >checksums)
}

install_tools() (
  local packages folder specs text
  mkdir -p "$cache"
  exec 9>"$1.lock"
  flock 9
  [[ ! -e $1/.complete ]] || return 0
  say "Installing conda-forge's compiler, libraries and Python into $1 (once)"
  if [[ -n $offline ]]; then
    folder=$(downloaded tools)
    (cd "$folder" && quietly sha256sum --quiet -c checksums) ||
      fail "'$folder' is incomplete. Copy it again, or fill it again with scripts/download"
    rm -rf "$1"
    mapfile -t packages < <(find "$folder" -name "*.conda" -o -name "*.tar.bz2")
    # A copy to another machine may have lost the permission to run.
    install -D "$folder/micromamba" "$cache/micromamba/bin/micromamba"
    quietly "$cache/micromamba/bin/micromamba" create --yes --offline --no-rc --root-prefix "$cache/conda" \
      --prefix "$1" "${packages[@]}"
  else
    read -ra packages <<<"$(tool_packages)"
    conda_create "$1" "${packages[@]}"
  fi
  # conda writes the prefix into g++'s specs, where a space would end it.
  for specs in "$1"/lib/gcc/*/*/*specs; do
    text=$(<"$specs")
    printf '%s\n\n' "${text//"$1"/"${1// /\\ }"}" >"$specs"
  done
  touch "$1/.complete"
)

use_tools() {
  local tools=$cache/tools
  install_tools "$tools"
  export PATH=$tools/bin:$PATH CMAKE_PREFIX_PATH=$tools${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  export CXX=$tools/bin/g++ CC=$tools/bin/gcc KAPBENCH_PYTHON=$tools/bin/python3
}
