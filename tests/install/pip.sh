#!/usr/bin/env bash
# Installs the last commit with `pip install git+URL`, and uses it.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

"$root/containers/install-packages.sh" build test
python3 -m venv env
env/bin/pip install --quiet "git+file://$root"
env/bin/python "$root/tests/install/use.py"
echo "passed: pip install git+URL"
