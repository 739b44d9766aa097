# shellcheck shell=bash disable=SC2154  # check.sh sets the variables.
# The steps of check.sh. Each runs in a shell of its own, in a folder that they share, and stops at
# its first failure. Its last line of output goes into the table; status 77 means skipped.

if ((tiny)); then
  rays=(--set solver.rays=4000)
  apartments=(--set scene.count=4 --set positions.max_sources=1 --set solver.rays=1000)
  sample=("${apartments[@]}")
  step_size=(--batch 1 --size 16 --steps 2)
  target=1 render_s=0.2 scored_steps=20
else
  rays=()
  apartments=(--set scene.count=6)
  sample=(--set scene.count=100)
  step_size=(--batch 8 --size 64 --steps 30)
  target=13000 render_s=3 scored_steps=100
fi

skip() {
  echo "$*"
  exit 77
}

fail() {
  echo "$*"
  exit 1
}

# On this machine alone, even inside a Slurm job.
on_ranks() {
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    "${ECHOFIELD_MPIEXEC:-mpiexec}" --stdin none --oversubscribe --bind-to none --mca plm isolated \
    --mca ras ^slurm --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none --mca orte_execute_quiet 1 -n "$@"
}

simulate() { "$echofield" simulate "$here/$1.toml" --device "$2" -o "$3" "${rays[@]}" "${@:4}"; }

training() {
  command=("$echofield" train heatmap flats --batch "${batch:-4}" --hold-out 0.25 --device "$1"
    -o "$2" --steps "${3:-10}" "${@:4}")
}

train() {
  training "$@"
  "${command[@]}"
}

digests() { (cd "$1" && md5sum dataset.h5 shards/*); }

same_files() {
  local one other
  one=$(digests "$1")
  other=$(digests "$2")
  [[ $one == "$other" ]] || fail "$1 and $2 differ"
  echo "$(wc -l <<<"$one") files are the same"
}

cpu_seeds() {
  for job in shoebox rooms; do
    for seed in 1 2 3 4 5 6 7 8; do simulate $job cpu "$job-seed$seed" --set seed=$seed; done
    simulate $job cpu "$job-cpu"
    "$compare" parameters "$job-cpu" "$job"-seed?
  done
}

# A comparison that cannot fail would prove nothing.
must_differ() {
  local status=0
  "$compare" "$@" || status=$?
  ((status == 1))
}

cpu_wrong_room() {
  simulate rooms cpu wrong-room --set materials.walls.absorption=0.126
  must_differ parameters wrong-room rooms-seed?
}

cpu_ranks() {
  for ranks in 1 2; do
    on_ranks $ranks "$echofield" simulate "$here/rooms.toml" --device cpu -o "waves-cpu$ranks" \
      "${rays[@]}" --set response.store=waveforms | tee made
  done
  grep -q 'on 2 ranks' made || fail "the two ranks did not work together"
  "$compare" waveforms waves-cpu2 rooms-cpu
  same_files waves-cpu1 waves-cpu2
}

cpu_training() {
  "$echofield" simulate demo --device cpu -o flats --set scene.count=8 --set solver.rays=3000 \
    --set 'scene.room_size_m=[2.6, 3.2]' --set response.sample_rate=16000
  train cpu start.h5 1 --learning-rate 1e-9
  train cpu by-cpu.h5 "$scored_steps"
  for ranks in 1 2; do
    training cpu "cpu$ranks.h5"
    on_ranks $ranks "${command[@]}"
  done
  "$compare" weights cpu1.h5 cpu2.h5 start.h5
}

# As if one rank of two never heard from the other.
cpu_wrong_training() {
  batch=2 train cpu half.h5
  must_differ weights cpu1.h5 half.h5 start.h5
}

gpu_tests() { "$1" --min-duration 1; }

gpu_parameters() {
  simulate "$1" cuda "$1-gpu"
  "$compare" parameters "$1-gpu" "$1"-seed?
}

gpu_renders() { "$compare-cuda" waveforms waves-cpu1 rooms-cpu; }

gpu_stores_waveforms() {
  for run in 1 2; do simulate rooms cuda "waves-gpu$run" --set response.store=waveforms; done
  same_files waves-gpu1 waves-gpu2
  "$compare" waveforms waves-gpu1 rooms-gpu
}

gpu_repeats() {
  for run in 1 2; do "$echofield" simulate mras --device cuda -o "mras$run" "${apartments[@]}"; done
  same_files mras1 mras2
}

gpu_ranks() {
  on_ranks 2 "$echofield" simulate mras --device cuda -o mras-ranks "${apartments[@]}"
  same_files mras1 mras-ranks
}

# From the start of the program to its end, with CUDA's start and every write.
gpu_speed() {
  local started_ns taken_ms rows rate
  started_ns=$(date +%s%N)
  "$echofield" simulate mras --device cuda -o sample "${sample[@]}"
  taken_ms=$((($(date +%s%N) - started_ns) / 1000000))
  rows=$("$echofield" info sample | awk '$1 == "responses" { print $2 }')
  rm -r sample
  rate=$((rows * 1000 / taken_ms))
  echo "$rate responses a second (target $target): $rows in $taken_ms ms"
  ((rate >= target))
}

gpu_render_speed() { "$compare-cuda" rate mras1 "$render_s"; }

gpu_training() {
  train cuda gpu1.h5
  "$compare" weights cpu1.h5 gpu1.h5 start.h5
}

gpu_training_repeats() {
  train cuda gpu-again.h5
  [[ $(md5sum <gpu1.h5) == "$(md5sum <gpu-again.h5)" ]] || fail "the two models differ"
  echo "the models are the same"
}

# Of the CPU's model, or of one that the GPU trains in the given precision.
gpu_scores() {
  if ((emulated)) && [[ $1 == bf16 ]]; then skip "a processor may have no bf16"; fi
  [[ $1 == cpu ]] || train cuda "by-$1.h5" "$scored_steps" --precision "$1"
  for device in cpu cuda; do
    "$echofield" evaluate "by-$1.h5" flats --json --device $device >"$1-on-$device.json"
  done
  "$compare" scores "$1-on-cpu.json" "$1-on-cuda.json"
}

gpu_binaural() {
  local job=(boxes --device cpu --set scene.count=40 --set scene.variety=0 --set solver.rays=300)
  ((!tiny)) || job+=(--set positions.sources_per_room=4)
  [[ ! -f $here/kemar.sofa ]] || job+=(--set response.hrtf="$here/kemar.sofa")
  "$echofield" simulate "${job[@]}" -o heads
  "$echofield" simulate "${job[@]}" -o head-waves --set response.store=waveforms
  "$compare-cuda" waveforms head-waves heads
}

gpu_localizer() {
  "$echofield" train localizer heads --device cuda -o localizer.h5 --steps "$scored_steps" --batch 32
  "$echofield" evaluate localizer.h5 heads --device cpu |
    awk '$1 == "neural" { print; outliers = substr($5, 2) + 0 } END { exit !(NR && outliers < 30) }'
}

gpu_training_shared() {
  training cuda gpu-shared.h5
  on_ranks 2 "${command[@]}"
  "$compare" weights gpu1.h5 gpu-shared.h5 start.h5
}

gpu_training_nccl() {
  ((gpu_count > 1)) || skip "there is one GPU"
  export CUDA_VISIBLE_DEVICES=$all_gpus
  NCCL_DEBUG=WARN train cuda gpu-all.h5 2>&1 | tee said
  ((emulated)) || grep -q 'through NCCL' said || fail "NCCL was not used"
  "$compare" weights gpu1.h5 gpu-all.h5 start.h5
}

gpu_all() {
  ((gpu_count > 1)) || skip "there is one GPU"
  CUDA_VISIBLE_DEVICES=$all_gpus "$echofield" simulate mras --device cuda -o mras-all \
    "${apartments[@]}"
  same_files mras1 mras-all
}

gpu_step_speed() {
  local bench=$build/tests/bench_train_step precision figures=
  [[ -x $bench ]] || fail "$bench is not built"
  if python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
    python3 "$here/../bench/train_step.py" --program "$bench" --must-win "${step_size[@]}"
    return
  fi
  for precision in fp32 bf16; do
    "$bench" --precision $precision "${step_size[@]}" | tee timed
    figures+=$(sed -n "s/.*\"step_ms\": *\([0-9.]*\).*/, $precision \1 ms/p" timed)
  done
  skip "python3 has no PyTorch with CUDA; ours alone$figures"
}

# The worker is started directly, so that the tool has one process to watch.
sanitize() {
  local tool=$1 status=0
  command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not in PATH"
  compute-sanitizer --tool "$tool" --error-exitcode 99 --target-processes application-only \
    "$echofield-cuda" "${@:2}" >said 2>&1 || status=$?
  cat said
  if grep -q 'Device not supported' said; then skip "compute-sanitizer cannot watch this GPU"; fi
  ((status == 0))
  grep -E 'SUMMARY: 0 (errors|hazards)' said | tr -d =
}

gpu_sanitize_simulate() {
  sanitize "$1" simulate mras -o "watched-$1" --set scene.count=2 --set positions.max_sources=1 \
    --set positions.grid.spacing_m=1 --set solver.rays=512 --set response.store=waveforms \
    --set response.seconds=0.3
}

gpu_sanitize_train() {
  sanitize memcheck train heatmap flats -o watched.h5 --steps 2 --batch 2 --hold-out 0.75
}
