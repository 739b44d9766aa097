# shellcheck shell=bash disable=SC2154  # check.sh and common.sh set the variables.
# The build's test programs, all at once, since much of their time is the host's.

step_tests() {
  local program name failed=
  local -A processes=()
  for program in "$build"/tests/test_*; do
    name=${program##*/}
    "$program" --min-duration 1 >"$logs/$name.log" 2>&1 &
    processes[$name]=$!
  done
  for name in "${!processes[@]}"; do
    echo "waiting for $name"
    wait "${processes[$name]}" || failed+=" $name"
  done
  [[ -z $failed ]] || fail "these failed:$failed"
  echo "${#processes[@]} programs passed"
}
