# shellcheck shell=bash disable=SC2034,SC2154  # check.sh sets variables, and the steps use these.
# What the steps share. Each runs in a shell of its own and stops at its first failure. Its last line
# of output goes into the table. Any may run alone, so it makes what it needs, unless that is in
# their common folder already.

# shellcheck source=tests/gpu/jobs.sh
source "$here/jobs.sh"

if ((tiny)); then
  apartments=(--set scene.count=4 --set positions.max_sources=1 --set solver.rays=1000)
  sample=("${apartments[@]}" --set scene.geometries=4 --set positions.grid.spacing_m=1)
  step_size=(--batch 1 --size 16 --steps 2)
  timed_training=(--batch 2 --steps 4)
  render_s=0.2 scored_steps=20 scored_scenes=16
else
  apartments=(--set scene.count=6)
  sample=(--set scene.count=100)
  step_size=(--batch 8 --size 64 --steps 30)
  timed_training=(--batch 16 --steps 600)
  render_s=3 scored_steps=100 scored_scenes=48
fi

skip() {
  echo "$*"
  exit 77
}

# hold FIGURE TARGET: a step that is right but misses its target ends with a status of its own.
hold() { (($1 >= $2 || tiny || emulated)) || exit 76; }

note() { printf '%s\n' "$@" >>"$notes"; }

# Sets `taken_ms`, from the start of a program to its end.
timed() {
  local started_ns status=0
  started_ns=$(date +%s%N)
  "$@" || status=$?
  taken_ms=$((($(date +%s%N) - started_ns) / 1000000 + 1))
  return $status
}

# on_host COMMAND...: times it for as long as the step can wait, and sets `finished`. A host with few
# cores is no fault of the GPU's.
on_host() {
  local left_s=$((limit_s - SECONDS - 3)) status=0
  timed timeout --foreground -s KILL $((left_s > 1 ? left_s : 1)) "$@" --device cpu || status=$?
  finished=$((status == 0))
  ((status == 0 || status == 124 || status == 137))
}

tenths() { echo "$(($1 / 10)).$(($1 % 10))"; }
seconds() { echo "$(tenths $((($1 + 50) / 100))) s"; }

# A shard begins with the checksums of all the rest of it.
digest() { for shard in "$1"/shards/*.h5; do head -c 4096 "$shard"; done | md5sum; }

same_datasets() {
  local one other
  one=$(cd "$1" && md5sum dataset.h5 shards/*)
  other=$(cd "$2" && md5sum dataset.h5 shards/*)
  [[ $one == "$other" ]] || fail "$1 and $2 differ"
  echo "$(wc -l <<<"$one") files are the same"
}

same_models() {
  [[ -f $1 && $(md5sum <"$1") == "$(md5sum <"$2")" ]] || fail "$1 and $2 differ"
  echo "the models are the same"
}

near_weights() { "$compare" weights "$1" "$2" "$references/start.h5"; }

# mras DEVICE FOLDER [OPTION...]
mras() { "$echofield" simulate mras --device "$1" -o "${@:2}"; }

need_apartments() { [[ -f apartments/dataset.h5 ]] || mras cuda apartments "${apartments[@]}"; }
need_sample() { [[ -f sample/dataset.h5 ]] || mras cuda sample "${sample[@]}"; }
need_model() { [[ -f gpu.h5 ]] || train cuda gpu.h5; }

# Binaural responses, from the CPU. Their waveforms would not fit in a bundle.
heads() {
  local job=(boxes --device cpu --set scene.count=40 --set scene.variety=0 --set solver.rays=300)
  ((!tiny)) || job+=(--set positions.sources_per_room=4)
  [[ ! -f $here/kemar.sofa ]] || job+=(--set response.hrtf="$here/kemar.sofa")
  "$echofield" simulate "${job[@]}" -o "$@"
}

# counted NAME COMMAND...: runs it under the counter, and notes the kernels that took longest.
counted() {
  local table=$logs/$1.counts
  KOKKOS_PROFILE_LIBRARY=$build/libgpu_counter.so ECHOFIELD_COUNTS=$table "${@:2}"
  [[ -s $table ]] || fail "the counter wrote nothing; this Kokkos may be unable to load tools"
  note "" "$1: launches, seconds and share of each kernel's time"
  awk '$1 == "launch" && $5 == "total" { all = $3 }
    $1 == "launch" && $5 != "total" && ++shown <= 20 && all > 0 {
      printf "%9d %9.3f %5.1f%%  %s\n", $2, $3, 100 * $3 / all, $5 }' "$table" >>"$notes"
  awk '$5 == "total" { count[$1] += $2; seconds += $3 }
    END { printf "%d launches in %.2f s, %d round trips, %d allocations\n", count["launch"], seconds,
            count["round_trip"], count["allocation"]
          exit !count["launch"] }' "$table"
}
