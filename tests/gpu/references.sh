#!/usr/bin/env bash
# Makes the CPU's results that check.sh compares a GPU's with, and tests the comparisons themselves.
# It does nothing if the same programs have made them already.
# Usage: references.sh BUILD_DIR REFERENCES_DIR
set -euo pipefail

if [[ $# != 2 || ! -x $1/echofield ]]; then
  echo "Usage: references.sh BUILD_DIR REFERENCES_DIR" >&2
  exit 2
fi
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(cd "$1" && pwd)
echofield=$build/echofield
compare=$build/gpu_compare
destination=$(realpath -m "$2")
# shellcheck source=tests/gpu/jobs.sh
source "$here/jobs.sh"

makers=$(cat "$echofield" "$compare" "$here"/{jobs.sh,references.sh,*.toml,*.obj} | md5sum)
if [[ -f $destination/made-by ]]; then
  [[ $(<"$destination/made-by") != "$makers" ]] || exit 0
elif [[ -e $destination ]]; then
  echo "$destination is there already, and holds no references" >&2
  exit 2
fi
work=$(mktemp -d)
references=$work/references
exec 3>&2 >"$work/log" 2>&1
trap '(($? == 0)) || tail "$work/log" >&3; rm -rf "$work"' EXIT
mkdir "$references"
cd "$work"

# expect STATUS CLAIM COMPARISON...: a comparison that cannot fail would prove nothing.
expect() {
  local said status=0
  said=$("$compare" "${@:3}") || status=$?
  ((status == $1)) || fail "It is not true that $2: $said"
  echo "CPU: $2: $said" | tee -a "$references/claims.txt" >&3
}

for room in shoebox rooms; do
  for seed in {1..16}; do
    simulate $room cpu "$references/$room-seed$seed" --set seed="$seed" --set response.store=parameters
  done
  simulate $room cpu "$room-again" --set seed=17
  expect 0 "a further seed of $room.toml is within the spread" \
    parameters "$room-again" "$references/$room"-seed*
done
simulate rooms cpu wrong-room --set materials.walls.absorption=0.126
expect 1 "walls that absorb 5% more are not" parameters wrong-room "$references"/rooms-seed*
simulate rooms cpu "$references/rooms"

flats "$references/flats" --set scene.count=8 --set positions.max_sources=1
train cpu start.h5 1 --learning-rate 1e-9
train cpu cpu.h5
training cpu two-ranks.h5
on_ranks 2 "${command[@]}"
expect 0 "two ranks train the model of one" weights cpu.h5 two-ranks.h5 start.h5
# As if one rank of two never heard from the other.
batch=2 train cpu half.h5
expect 1 "half of the samples train another" weights cpu.h5 half.h5 start.h5
cp start.h5 "$references"
"$compare" save-steps "$references/steps.f32"
expect 1 "so does half of the fixed batch" steps "$references/steps.f32" 2

echo "$makers" >"$references/made-by"
rm -rf "$destination"
mv "$references" "$destination"
