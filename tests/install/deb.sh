#!/usr/bin/env bash
# Installs the Debian package in a fresh Debian of this one's release, and uses it.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

rm -f "$root"/build-package/*.deb
"$root/run" deb
cp "$root"/build-package/*.deb .
"$root/tests/install/fresh-debian.sh" "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$work" bash -ec '
  apt-get -qq install --yes --no-install-recommends ./echofield_*.deb &>/dev/null
  echofield devices
  echofield simulate vast-test-1 --set scene.count=20 -o data
  echofield verify data'
echo "passed: the Debian package"
