#!/usr/bin/env bash
# Installs the Debian packages that are missing, and touches nothing if none is.
# Usage: install-packages.sh [--list] GROUP..., of those below.
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build pkgconf catch2 openmpi-bin libopenmpi-dev
           libhdf5-openmpi-dev libtrilinos-kokkos-dev libboost-program-options-dev libfmt-dev
           libtomlplusplus-dev nlohmann-json3-dev libsndfile1-dev libdnnl-dev libcairo2-dev
           libdraco-dev libpugixml-dev libutf8proc-dev zlib1g-dev
           libmysofa1 libsoxr-dev libprotozero-dev libxxhash-dev fonts-dejavu-core"
  [test]="ca-certificates ccache python3-dev python3-venv"
  [package]="dpkg-dev file"
  [lint]="clang-format clang-tidy libembree-dev libomp-dev shellcheck"
  [bench]="libembree-dev"
  [bundle]="binutils patchelf xz-utils"
  [spack]="bzip2 ca-certificates file gfortran git make patch python3 unzip xz-utils zstd"
  [cluster]="debootstrap iproute2 munge slurm-wlm"
)

list=false
[[ ${1:-} != --list ]] || { list=true && shift; }
wanted=()
for group in "$@"; do
  read -r -d '' -a packages <<<"${groups[$group]?is no group of packages}" || true
  wanted+=("${packages[@]}")
done

if $list; then
  echo "${wanted[*]}"
  exit 0
fi

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. The equivalents of these are needed:" \
    "${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat '${db:Status-Status} ' "$package" 2>/dev/null || true)
  [[ " $status" == *" installed "* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run:" \
      "apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
echo "Installing ${missing[*]}" >&2
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
# One dead source need not stop us: the next line fails if it held what we need.
"${apt[@]}" update >&2 || true
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
