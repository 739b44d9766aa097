#!/usr/bin/env bash
# Runs what containers/cpu.def runs, in a fresh Debian 12 from debootstrap. As root.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/../install/common.sh"

while read -r from _; do
  cp -r "$root/$from" .
done < <(sed -n '/^%files/,/^$/p' "$root/containers/cpu.def" | grep '^ ')
"$root/tests/install/fresh-debian.sh" bookworm "$work" bash -ec '
  containers/install.sh cpu >&2
  echofield devices
  containers/two-ranks.sh /tmp cpu
  mkdir /tmp/ucx
  OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any UCX_TLS=self,sm \
    containers/two-ranks.sh /tmp/ucx cpu'
echo "passed: the install script builds in a fresh Debian, and two ranks run, also through UCX"
