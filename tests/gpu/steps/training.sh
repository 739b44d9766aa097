# shellcheck shell=bash disable=SC2154  # check.sh and common.sh set the variables.
# The GPU's training, against the CPU's and against its own, and its speed.

target_gain=5
bench=$build/tests/bench_train_step
precisions=(fp32 tf32 bf16)
# A processor has no TF32, and may have no bf16.
((!emulated)) || precisions=(fp32)

step_weights() { "$compare-cuda" steps "$references/steps.f32"; }

step_train_repeat() {
  need_model
  train cuda gpu-again.h5
  same_models gpu.h5 gpu-again.h5
}

step_graph() {
  ECHOFIELD_CUDA_GRAPH=0 train cuda plain.h5 "$scored_steps" | tee said
  if grep -q 'from graphs' said; then fail "ECHOFIELD_CUDA_GRAPH=0 did not turn graphs off"; fi
  ECHOFIELD_CUDA_GRAPH=1 train cuda replayed.h5 "$scored_steps" | tee said
  ((emulated)) || grep -q 'from graphs' said || fail "no step was run from a graph"
  same_models plain.h5 replayed.h5
}

step_tf32() {
  ((!emulated)) || skip "a processor has no TF32"
  need_model
  train cuda tf32.h5 10 --precision tf32
  near_weights gpu.h5 tf32.h5 | tee said
  if grep -q 'differ by 0 of' said; then fail "TF32 gave the weights of fp32, so it was not used"; fi
}

score() { "$echofield" evaluate "by-$1.h5" scored --json --device "$2" >"$1-on-$2.json"; }

# Each device traces the inputs with noise of its own, which many scenes average out.
step_scores() {
  local precision figures=
  local -A on_cpu=()
  flats scored --set seed=2 --set scene.count="$scored_scenes"
  for precision in "${precisions[@]}"; do
    train cuda "by-$precision.h5" "$scored_steps" --precision "$precision"
    score "$precision" cpu &
    on_cpu[$precision]=$!
    score "$precision" cuda
  done
  for precision in "${precisions[@]}"; do
    wait "${on_cpu[$precision]}"
    "$compare" scores "$precision"-on-{cpu,cuda}.json | tee said
    figures+="${figures:+, }$(grep -o '[^ ]*%' said) in $precision"
  done
  echo "scores differ by $figures (at most 1)"
}

step_localizer() {
  heads heads
  "$echofield" train localizer heads --device cuda -o localizer.h5 --steps "$scored_steps" --batch 32
  "$echofield" evaluate localizer.h5 heads --device cpu --json >localizer.json
  "$compare" localizer localizer.json
}

# The target is for the usual precision. A host that is cut short gives the least gain.
step_train_speed() {
  local job=("$echofield" train heatmap sample "${timed_training[@]}") gpu_ms more='' over=''
  need_sample
  timed "${job[@]}" --device cuda -o timed-fp32.h5
  gpu_ms=$taken_ms
  note "" "train_speed: ${timed_training[*]} on the sample of mras" "  GPU, fp32  $(seconds "$gpu_ms")"
  if ((!emulated)); then
    timed "${job[@]}" --device cuda -o timed-tf32.h5 --precision tf32
    note "  GPU, tf32  $(seconds "$taken_ms")"
    more=", $(seconds "$taken_ms") in TF32"
  fi
  on_host "${job[@]}" -o timed-cpu.h5
  ((finished)) || over="over "
  note "  host       $over$(seconds "$taken_ms")"
  echo "$over$(tenths $((10 * taken_ms / gpu_ms))) times $(nproc) cores (target $target_gain):" \
    "$(seconds "$gpu_ms")$more, against $over$(seconds "$taken_ms")"
  ((finished || taken_ms >= target_gain * gpu_ms)) || exit 77
  hold "$taken_ms" $((target_gain * gpu_ms))
}

# The counter times plain launches, and does not see cuDNN's kernels.
step_train_kernels() { ECHOFIELD_CUDA_GRAPH=0 counted train_kernels train cuda counted.h5 "$scored_steps"; }

step_step_time() {
  local precision graphs ms figures=
  for precision in "${precisions[@]}"; do
    ms=()
    for graphs in 1 0; do
      ECHOFIELD_CUDA_GRAPH=$graphs "$bench" --precision "$precision" "${step_size[@]}" | tee said
      ms+=("$(sed -n 's/.*"step_ms": *\([0-9]*\.[0-9][0-9]\).*/\1/p' said)")
    done
    [[ -n ${ms[0]} ]] || continue # this GPU lacks the precision
    figures+="${figures:+, }$precision ${ms[0]} and ${ms[1]} ms"
  done
  [[ -n $figures ]] || fail "no step was timed"
  echo "$figures"
}

step_pytorch() {
  python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null ||
    skip "python3 has no PyTorch with CUDA"
  python3 "$here/../bench/train_step.py" --program "$bench" "${step_size[@]}" --must-win | tee said ||
    { grep -q 'which is faster' said && ! grep -q 'losses differ' said && exit 76; }
}
