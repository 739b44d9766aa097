#!/usr/bin/env bash
# Runs `./run test` as a user without root, with conda-forge's compilers and libraries, and then the
# check of its MPI: Open MPI, or with MPI=mpich that. Kokkos_ROOT may name a Kokkos that those
# compilers have built; otherwise Debian's is used.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

copy_checkout echofield
sed "s/openmpi/${MPI:-openmpi}/" echofield/packaging/environment.yml >environment.yml
micromamba env create --yes --quiet --prefix "$work/env" --file environment.yml
mkdir -p home prefix/{include,share}
cp -r /usr/include/protozero prefix/include
cp -r /usr/share/libmysofa prefix/share
chown -R nobody echofield home

# shellcheck disable=SC2016  # The inner shell expands them.
setpriv --reuid nobody --regid nogroup --clear-groups env HOME="$work/home" XDG_CACHE_HOME="$work/home" \
  PATH=/usr/bin:/bin Kokkos_ROOT="${Kokkos_ROOT:-/usr/lib/x86_64-linux-gnu/cmake/Kokkos}" \
  "$(command -v micromamba)" run --prefix "$work/env" bash -ec '
    export CMAKE_PREFIX_PATH=$CMAKE_PREFIX_PATH:$PWD/prefix
    echofield/run test
    echofield/tests/cluster/transports.sh'
echo "passed: the tests, without root and with conda-forge's libraries"
