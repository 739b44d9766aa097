#!/usr/bin/env bash
# Packs a CUDA build's programs, gpu-check and the CPU's references, with every library but NVIDIA's,
# and prints the archive's path. It takes Open MPI 4 as Debian lays it out.
# Usage: gpu-bundle.sh BUILD_DIR
set -euo pipefail
shopt -s nullglob

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(cd "$1" && pwd)
name=echofield-gpu-check
most_bytes=$((60 << 20))

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
bundle=$staging/$name
mkdir -p "$bundle"/{bin/tests,lib/openmpi,lib/pmix,glibc,share,tests/gpu,tests/bench,tools}

mpi_path() { ompi_info --path "$1" --parsable | cut -d: -f3; }
libraries_of() { ldd "$@" | awk '$2 == "=>" && $3 ~ /^\// { print $1, $3 }' | sort -u; }

cp "$build"/{echofield,gpu_compare}{,-cuda} "$(mpi_path bindir)"/{orterun,orted} "$bundle/bin"
cp "$build"/tests/{test_*,bench_train_step} "$bundle/bin/tests"
cp -r "$root"/tests/gpu/{check.sh,jobs.sh,plan.txt,steps,*.toml,*.obj} "$bundle/tests/gpu"
"$root/tests/gpu/references.sh" "$build" "$build/gpu-references"
cp -r "$build/gpu-references" "$bundle/references"
cp "$(sed -n 's/^ECHOFIELD_KEMAR:FILEPATH=//p' "$build/CMakeCache.txt")" "$bundle/tests/gpu/kemar.sofa"
cp "$root"/tests/bench/train_step.py "$bundle/tests/bench"
cp "$root"/containers/gpu-bundle/* "$bundle"

# One node needs none of the components for networks, which would bring their libraries.
for component in "$(mpi_path pkglibdir)"/mca_*.so; do
  case ${component##*/} in
    *_ofi.so | *_ucx.so | *_openib.so | *_netlink.so | mca_mtl_* | mca_pml_cm.so | *_flux.so) ;;
    mca_atomic_* | mca_memheap_* | mca_scoll_* | mca_sshmem_* | *_slurm.so) ;;
    *) cp "$component" "$bundle/lib/openmpi" ;;
  esac
done
cp -rL "$(mpi_path pkgdatadir)" "$bundle/share/openmpi"
pmix=$(libraries_of "$bundle"/lib/openmpi/mca_pmix_*.so | awk '$1 ~ /^libpmix/ { print $2 }')
pmix=$(dirname "$(readlink -f "$pmix")")
cp "$pmix"/pmix/*_{zlib,default}.so "$bundle/lib/pmix"
cp -rL "$pmix/../share/pmix" "$bundle/share/pmix"

mapfile -t programs < <(find "$bundle/bin" -type f)
cp "$build/libgpu_counter.so" "$bundle/bin"
cp "$(command -v patchelf)" "$bundle/tools"
loader=$(patchelf --print-interpreter "$bundle/bin/echofield")
cp "$loader" "$bundle/glibc/ld.so"
getconf GNU_LIBC_VERSION >"$bundle/glibc/version"
while read -r library path; do
  case $library in
    libcuda.* | libcudart.* | libcudnn* | libcublas* | libnccl.* | libnv*) ;;
    libc.so.* | libm.so.* | libdl.so.* | librt.so.* | libpthread.so.*) ;;
    *) cp "$path" "$bundle/lib/$library" ;;
  esac
done < <(libraries_of "${programs[@]}" "$bundle"/lib/{openmpi,pmix}/*.so)
glibc=$(dirname "$(libraries_of "$bundle/bin/echofield" | awk '$1 == "libc.so.6" { print $2 }')")
cp "$glibc"/{libc.so.6,libm.so.6,libdl.so.2,librt.so.1,libpthread.so.0,libutil.so.1} "$bundle/glibc"

# A program's RPATH serves all that it loads, unless a library has a path of its own. Unlike
# LD_LIBRARY_PATH, it keeps these libraries from the node's own programs.
strip --strip-unneeded "${programs[@]}"
while read -r library; do
  [[ -z $(patchelf --print-rpath "$library") ]] || patchelf --remove-rpath "$library"
done < <(find "$bundle/lib" -type f)
for program in "${programs[@]}"; do
  up=..
  [[ $program != */tests/* ]] || up=../..
  patchelf --remove-rpath "$program"
  # NVIDIA's libraries have paths of their own. Unless these are loaded already, they would look on
  # the node, which may lack zlib, and would mix its glibc with the bundled one.
  for part in libdl.so.2 librt.so.1 libpthread.so.0 libutil.so.1 libz.so.1; do
    patchelf --add-needed $part "$program"
  done
  patchelf --force-rpath --set-rpath "\$ORIGIN/$up/lib:\$ORIGIN/$up/glibc-in-use" "$program"
done

archive=$build/$name.tar.xz
# The programs share most of their code and the shipped models, which a wide window stores once.
tar -C "$staging" --owner=0 --group=0 --sort=name -I 'xz --lzma2=preset=4,dict=128MiB' \
  -cf "$staging/archive" "$name"
bytes=$(stat -c %s "$staging/archive")
if ((bytes > most_bytes)); then
  echo "The bundle would be $((bytes >> 20)) MiB, which is over $((most_bytes >> 20))" >&2
  exit 1
fi
mv "$staging/archive" "$archive"
echo "$(((bytes + (1 << 19)) >> 20)) MiB. On the node: tar xf $name.tar.xz && $name/gpu-check" >&2
echo "$archive"
