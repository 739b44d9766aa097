#!/usr/bin/env bash
# Builds echofield for an image, and puts it in /usr/local/bin: install.sh cpu|cuda
# MARCH names one kind of processor to build for, and for CUDA CUDA_ARCH the GPUs.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
options=(-G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG"
  -DECHOFIELD_TESTS=OFF -DECHOFIELD_MARCH="${MARCH:-}")

# Leaves Kokkos in /opt/kokkos, built against the image's own compiler and CUDA.
install_kokkos() {
  git clone --depth 1 --branch "${SPACK_VERSION:-v1.1.0}" https://github.com/spack/spack.git /opt/spack
  local spack=(/opt/spack/bin/spack --env "$work/spack")
  mkdir "$work/spack"
  sed "s/cuda_arch=90/cuda_arch=${CUDA_ARCH:-90}/" "$root/containers/kokkos-cuda.yaml" >"$work/spack/spack.yaml"
  "${spack[@]}" compiler find
  "${spack[@]}" external find --not-buildable cuda cmake
  "${spack[@]}" install
  ln -s "$("${spack[@]}" location --install-dir kokkos)" /opt/kokkos
}

case ${1:-} in
  cpu)
    "$root/containers/install-packages.sh" build networks
    programs=(echofield) targets=(echofield)
    ;;
  cuda)
    "$root/containers/install-packages.sh" build networks spack
    install_kokkos
    options+=(-DECHOFIELD_CUDA=ON -DKokkos_ROOT=/opt/kokkos)
    programs=(echofield echofield-cuda) targets=(echofield echofield_host)
    ;;
  *)
    echo "Usage: install.sh cpu|cuda" >&2
    exit 2
    ;;
esac

cmake -S "$root" -B "$work/build" "${options[@]}"
CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} cmake --build "$work/build" --target "${targets[@]}"
install --strip "${programs[@]/#/$work/build/}" /usr/local/bin
find "$work/build" -maxdepth 1 -name 'echofield-*.so' -exec install --strip {} /usr/local/bin \;
# Debian turns UCX and libfabric off, which leaves only TCP between nodes.
sed -i -E '/^(pml|mtl|osc) *= *\^/d' /etc/openmpi/openmpi-mca-params.conf
echofield --version
