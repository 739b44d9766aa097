#!/usr/bin/env bash
# Builds the self-contained wheel in build-wheel/, and leaves it in dist/. It takes Kokkos, protozero,
# the KEMAR head and the fonts from Debian 12, and the rest from conda-forge.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$root/build-wheel
tools=$work/env
plan=$root/packaging/wheel.yml

if ! cmp -s "$plan" "$work/wheel.yml"; then
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  if [[ -z $conda ]]; then
    echo "The wheel is built with conda-forge's libraries: install micromamba, mamba or conda" >&2
    exit 2
  fi
  rm -rf "$work"
  mkdir -p "$work"
  cp "$plan" "$work/new.yml"
  "$conda" env create --yes --quiet --prefix "$tools" --file "$work/new.yml" >&2
  mv "$work/new.yml" "$work/wheel.yml"
fi

# In a prefix of its own, so that the compiler sees no other header of the system.
mkdir -p "$work/protozero/include"
ln -sfn /usr/include/protozero "$work/protozero/include/protozero"
libraries=/usr/lib/x86_64-linux-gnu
fonts=/usr/share/fonts/truetype/dejavu
defines=(ECHOFIELD_MPI=OFF "HDF5_ROOT=$tools" "Kokkos_DIR=$libraries/cmake/Kokkos"
  ECHOFIELD_KEMAR=/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa
  "ECHOFIELD_FONTS=$fonts/DejaVuSans.ttf;$fonts/DejaVuSans-Bold.ttf")

unset CFLAGS CPPFLAGS LD_LIBRARY_PATH PKG_CONFIG_PATH Kokkos_ROOT
export PATH=$tools/bin:$PATH CMAKE_PREFIX_PATH=$tools:$work/protozero
export CXXFLAGS="-include $root/packaging/older_runtime.h"
# It links with the oldest C library, though Debian's Kokkos asks for a later one.
export LDFLAGS="-Wl,-rpath,$tools/lib,--as-needed,--allow-shlib-undefined"
export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
rm -rf "$work/plain"
python -m pip wheel --verbose --no-build-isolation --no-deps --wheel-dir "$work/plain" \
  "-Cbuild-dir=$work/build" "${defines[@]/#/-Ccmake.define.}" "$root" >&2
python "$root/packaging/repair_wheel.py" "$work"/plain/*.whl "$root/dist"
