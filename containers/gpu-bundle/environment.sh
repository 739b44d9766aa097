# shellcheck shell=bash
# Source this in bash to run the bundle's programs, wherever it was unpacked.

bundle=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# Open MPI and PMIx look for their parts where they were built, unless told.
export OPAL_PREFIX=$bundle OPAL_BINDIR=$bundle/bin OPAL_LIBDIR=$bundle/lib
export OPAL_PKGDATADIR=$bundle/share/openmpi OPAL_SYSCONFDIR=$bundle/share/openmpi
export OMPI_MCA_mca_base_component_path=$bundle/lib/openmpi OMPI_MCA_plm=isolated
export PMIX_MCA_mca_base_component_path=$bundle/lib/pmix PMIX_PKGDATADIR=$bundle/share/pmix
export HWLOC_PLUGINS_PATH='' MPIEXEC=$bundle/bin/orterun
export PATH=$bundle/bin:$PATH

# pip's folders come before a toolkit's: they hold one matching set, and PyTorch uses the same.
nvidia_folders() {
  local site
  while read -r site; do
    printf '%s\n' "$site"/nvidia/*/lib
  done < <(python3 -c 'import sys; print(*sys.path, sep="\n")' 2>/dev/null)
  printf '%s\n' {"${CUDA_HOME:-}","${CUDA_PATH:-}",/usr/local/cuda,/opt/cuda}/lib64 \
    /usr/local/cuda-*/lib64 /usr/local/nvidia/lib64
}

find_nvidia_libraries() {
  local folder
  while read -r folder; do
    [[ -d $folder && $folder != /lib64 && :${LD_LIBRARY_PATH:-}: != *:"$folder":* ]] || continue
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
  done < <(nvidia_folders)
}

# Where the node's C library is older than the builder's, the programs are pointed at the bundled
# one. Starting them through its loader would not do: they start each other by their own paths.
choose_glibc() {
  local built here program loader=$bundle/glibc/ld.so
  local patchelf=("$loader" --library-path "$bundle/glibc:$bundle/lib" "$bundle/tools/patchelf")
  built=$(<"$bundle/glibc/version")
  here=$(getconf GNU_LIBC_VERSION 2>/dev/null) || here="glibc 2.0"
  here=${here#glibc 2.}
  if ((${here%%.*} >= ${built#glibc 2.})) && [[ ! -e $bundle/glibc-in-use ]]; then return; fi
  ln -sfn glibc "$bundle/glibc-in-use" || return
  for program in "$bundle"/bin/* "$bundle"/bin/tests/*; do
    [[ -f $program && $program != *.so ]] || continue
    [[ $("${patchelf[@]}" --print-interpreter "$program") != "$loader" ]] || continue
    "${patchelf[@]}" --set-interpreter "$loader" "$program" || return
  done
}

find_nvidia_libraries
choose_glibc
