#!/usr/bin/env bash
# Installs what building and testing need, and says what. `--lint` adds the linters and Chromium.
# What it cannot install, CMake fetches; GPU compilers then come from your own ROCm or CUDA.
set -euo pipefail
deps="$(cd "$(dirname "$0")/.." && pwd)/.deps"

packages=(g++ make cmake git libcli11-dev libfmt-dev libsqlitecpp-dev libsqlite3-dev
  nlohmann-json3-dev libxxhash-dev libgtest-dev libgmock-dev libntl-dev
  python3-jinja2 python3-dev python3-venv locales pkg-config file dpkg-dev)
[[ ${1:-} == --lint ]] && packages+=(clang-format clang-tidy chromium)

install_debian_packages() {
  local missing=() available=() as_root=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "setup: installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || return
  for package in "${missing[@]}"; do
    apt-cache show "$package" &>/dev/null && available+=("$package")
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "${available[@]}" >/dev/null
}

# install_conda_package FOLDER SPECIFICATION...
install_conda_package() {
  local folder="$deps/$1"
  shift
  [[ -e $folder/complete ]] && return
  echo "setup: installing from conda-forge into $folder: $*"
  rm -rf "$folder"
  "$conda" create -y -q -p "$folder" --override-channels -c conda-forge "$@" >/dev/null
  touch "$folder/complete"
}

has_library() {
  compgen -G "$2/$1.so*" >/dev/null || PATH=$PATH:/sbin ldconfig -p | grep "$1.so" >/dev/null
}

if command -v apt-get >/dev/null; then
  install_debian_packages || echo "setup: apt-get failed, so CMake will fetch the libraries" >&2
fi

if conda=$(command -v micromamba || command -v mamba || command -v conda); then
  has_library libhiprtc "${ROCM_PATH:-/opt/rocm}/lib" ||
    install_conda_package rocm hip-runtime-amd=6.3.3
  has_library libnvrtc "${CUDA_HOME:-/usr/local/cuda}/lib64" ||
    install_conda_package cuda cuda-nvrtc=13.0
  [[ ${1:-} != --lint ]] || install_conda_package lint ruff mypy
fi
