#!/usr/bin/env bash
# Uses the wheel in a Debian 13 that has only Python, in conda-forge's oldest and newest Python, and
# on emulated older processors.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

cp "$("$root/run" wheel)" "$root/tests/install/use.py" .
ls -l ./*.whl
cat >try.sh <<'END'
set -e
"$1" -m pip install --quiet ./echofield-*.whl
echo "installed, with NumPy, in $SECONDS s"
"$1" use.py
END
"$root/tests/install/fresh-debian.sh" trixie "$work" bash -ec '
  apt-get -qq install --yes --no-install-recommends ca-certificates python3-venv &>/dev/null
  python3 -m venv "/my venv" && bash try.sh "/my venv/bin/python"'

for python in python=3.10 python=3.14 python; do
  micromamba create --yes --quiet --prefix "$work/env-$python" --channel conda-forge "$python" pip
  bash try.sh "env-$python/bin/python"
done

python=$work/env-python=3.10/bin/python
program=$("$python" -c 'import echofield._program as it; print(it.PROGRAM)')
qemu-x86_64 -cpu Haswell "$program" simulate boxes --set scene.count=2 -o haswell 2>/dev/null
ECHOFIELD_VECTORS=avx2 "$program" simulate boxes --set scene.count=2 -o avx2
diff -r haswell avx2
{ qemu-x86_64 -cpu SandyBridge "$program" --version || true; } 2>&1 | grep "lacks AVX2"
{ qemu-x86_64 -cpu SandyBridge "$python" -c 'import echofield' || true; } 2>&1 | grep "Error.*lacks AVX2"
echo "passed: the wheel"
