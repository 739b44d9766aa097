# shellcheck shell=bash disable=SC2154  # check.sh and common.sh set the variables.
# Small jobs under compute-sanitizer.

# The worker is started directly, so that the tool has one process to watch.
sanitize() {
  local tool=$1 status=0
  command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not in PATH"
  compute-sanitizer --tool "$tool" --error-exitcode 99 --target-processes application-only \
    "$echofield-cuda" "${@:2}" 2>&1 | tee said || status=$?
  if grep -q 'Device not supported' said; then skip "compute-sanitizer cannot watch this GPU"; fi
  ((status == 0))
  grep -E 'SUMMARY: 0 (errors|hazards)' said | tr -d =
}

sanitize_simulate() {
  sanitize "$1" simulate mras -o "watched-$1" --set scene.count=2 --set positions.max_sources=1 \
    --set positions.grid.spacing_m=1 --set solver.rays=512 --set response.store=waveforms \
    --set response.seconds=0.3
}

step_memcheck() { sanitize_simulate memcheck; }
step_racecheck() { sanitize_simulate racecheck; }
step_initcheck() { sanitize_simulate initcheck; }

step_memcheck_train() {
  sanitize memcheck train heatmap "$references/flats" -o watched.h5 --steps 2 --batch 2 --hold-out 0.75
}
