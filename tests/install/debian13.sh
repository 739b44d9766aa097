#!/usr/bin/env bash
# Runs `./run test` in a fresh Debian 13, and then the check of its Open MPI 5.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

copy_checkout echofield
"$root/tests/install/fresh-debian.sh" trixie "$work" bash -ec '
  echofield/run test
  apt-get -qq install --yes procps >/dev/null
  echofield/tests/cluster/transports.sh'
echo "passed: the tests, in a fresh Debian 13"
