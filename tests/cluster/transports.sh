#!/usr/bin/env bash
# Runs the counters and a simulation through each transport of the MPI that is on the PATH, on one to
# four ranks, with a kill and a resume. ECHOFIELD names another build's program.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
echofield=${ECHOFIELD:-$here/../../build/echofield}
# shellcheck source=tests/cluster/any-ranks.sh
source "$here/any-ranks.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

declare -A transports=([default]="")
if mpiexec --version | grep -q HYDRA; then
  # MPICH can be told that no two ranks share a node, or that they form two nodes.
  apart=MPIR_CVAR_NOLOCAL=1
  transports+=([two-nodes]="MPIR_CVAR_NUM_CLIQUES=2"
    [libfabric]="$apart MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp FI_TCP_IFACE=lo"
    [ucx]="$apart MPIR_CVAR_CH4_NETMOD=ucx UCX_TLS=self,sm")
else
  transports+=([tcp]="OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo")
  components=$(ompi_info --mca pml '' --mca mtl '')
  [[ $components != *"pml: ucx"* ]] ||
    transports+=([ucx]="OMPI_MCA_pml=ucx OMPI_MCA_osc=ucx,sm OMPI_MCA_pml_ucx_tls=any
                        OMPI_MCA_pml_ucx_devices=any UCX_TLS=self,sm")
  [[ $components != *"mtl: ofi"* ]] ||
    transports+=([libfabric]="OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi FI_TCP_IFACE=lo
                              OMPI_MCA_mtl_ofi_provider_include=tcp;ofi_rxm")
fi

job=(simulate demo --set scene.count=16 --set solver.rays=20000)
"$echofield" "${job[@]}" --cores 1 -o plain &>/dev/null

for name in "${!transports[@]}"; do
  read -r -d '' -a settings <<<"${transports[$name]}" || true
  launch=(env "${settings[@]}" timeout 120 mpiexec --bind-to none -n)
  "${launch[@]}" 3 "$(dirname "$echofield")/tests/test_workflows" '[mpi]' >log 2>&1 || { cat log && exit 1; }
  for ranks in 1 2 3 4; do
    rm -rf out
    "${launch[@]}" $ranks "$echofield" "${job[@]}" -o "$work/out" &>/dev/null &
    until compgen -G 'out/shards/*.h5' >/dev/null || ! kill -0 $! 2>/dev/null; do sleep 0.01; done
    pkill -KILL -n -f "^$echofield .* $work/out" || true
    if wait $!; then echo "$name on $ranks: it finished before it was killed"; fi
    "${launch[@]}" $((5 - ranks)) "$echofield" "${job[@]}" -o out >log 2>&1 || { cat log && exit 1; }
    diff -r plain out
  done
  echo "passed: $name, with $(mpiexec --version | grep -m 1 -E 'Version:|mpiexec' | xargs)"
done
