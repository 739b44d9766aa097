#!/usr/bin/env bash
# Checks a build's GPU path against its CPU path, and ends in a table. docs/gpu.md describes it.
# Usage: check.sh BUILD_DIR [--tiny]
set -uo pipefail

if [[ ! -x ${1:-}/echofield || ${2:---tiny} != --tiny || $# -gt 2 ]]; then
  echo "Usage: gpu-check [--tiny], with a build" >&2
  exit 2
fi
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(cd "$1" && pwd)
echofield=$build/echofield
compare=$build/gpu_compare
tiny=$(($# - 1))
budget_s=${GPU_CHECK_SECONDS:-470}

logs=${OUT:-$build/gpu-check-logs}
mkdir -p "$logs" && logs=$(cd "$logs" && pwd) && work=$(mktemp -d) && cd "$work" || exit 2
running=
trap '[[ -z $running ]] || { kill "$running" && wait; }; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
# They describe the Slurm step that this may be in, and not the ranks that it starts.
unset "${!PMI_@}" PMIX_RANK PMIX_NAMESPACE SLURM_STEP_NUM_TASKS

rows=()
declare -A counts=([passed]=0 [emulated]=0 [skipped]=0 [FAILED]=0)

# row RESULT NAME SECONDS DETAIL
row() {
  counts[$1]=$((counts[$1] + 1))
  rows+=("$(printf '%-8s  %-48s %4s  %s' "$@")")
  echo "${rows[-1]}" >&2
}

# step NAME LIMIT_S FUNCTION [ARGUMENT...]
step() {
  local name=$1 limit_s=$2 started=$SECONDS status=0 log detail
  ((limit_s <= budget_s - SECONDS)) || limit_s=$((budget_s - SECONDS))
  if ((limit_s <= 0)); then
    row FAILED "$name" 0 "not run: the check's $budget_s s were spent"
    return
  fi
  log=$logs/$(printf %02d $((${#rows[@]} + 1)))-$3.log
  # shellcheck disable=SC2016
  timeout -k 5 "$limit_s" "$BASH" -euo pipefail -c 'source "$here/steps.sh"; "$@"' step "${@:3}" \
    </dev/null >"$log" 2>&1 &
  running=$!
  wait "$running" || status=$?
  running=
  detail=$(grep . "$log" | tail -n 1)
  ((status == 0 || status == 77)) || detail=$(grep -m 1 '^echofield: ' "$log" || echo "$detail")
  local taken_s=$((SECONDS - started))
  if ((status == 0)); then
    row "${success:-passed}" "$name" "$taken_s" "$detail"
  elif ((status == 77)); then
    row skipped "$name" "$taken_s" "$detail"
  elif ((taken_s >= limit_s)); then
    row FAILED "$name" "$taken_s" "stopped after $limit_s s, at: $detail [${log##*/}]"
  else
    row FAILED "$name" "$taken_s" "$detail [status $status, ${log##*/}]"
  fi
}

gpu_step() {
  if ((gpu_count == 0)); then
    row skipped "GPU: $1" 0 "$no_gpu"
  elif ((emulated)); then
    success=emulated step "GPU: $1" "${@:2}"
  else
    step "GPU: $1" "${@:2}"
  fi
}

# The targets are for one GPU, so the steps see only the first unless they ask for all.
find_gpus() {
  local devices ordinals visible
  devices=$(timeout -k 5 130 "$echofield" devices 2>&1)
  { echo "$devices" && uname -a && timeout 10 nvidia-smi; } >"$logs/machine.log" 2>&1
  read -r -a ordinals <<<"$(sed -n 's/^[a-z]* \([0-9][0-9]*\): .*/\1/p' <<<"$devices" | tr '\n' ' ')"
  gpu_count=${#ordinals[@]}
  emulated=$(grep -c '^emulated [0-9]' <<<"$devices")
  all_gpus=
  IFS=, read -r -a visible <<<"${CUDA_VISIBLE_DEVICES:-}"
  for ordinal in "${ordinals[@]}"; do all_gpus+=${all_gpus:+,}${visible[ordinal]:-$ordinal}; done
  if ((gpu_count > 0)); then
    export CUDA_VISIBLE_DEVICES=${all_gpus%%,*}
    heading="GPUs: $gpu_count, the first being $(sed -n '2s/^[^:]*: //p' <<<"$devices")"
    ((!emulated)) || heading="GPUs: $gpu_count, emulated on the CPU"
  elif [[ $devices == *"cuda absent: "* ]]; then
    no_gpu=${devices#*cuda absent: }
    no_gpu=${no_gpu%;*}
  else
    no_gpu="the worker cannot run"
    row FAILED "GPU: the worker can run" "$SECONDS" "$(tail -n 1 <<<"$devices")"
  fi
}

heading="GPUs: none"
find_gpus
export here build echofield compare tiny gpu_count emulated all_gpus
PATH+=:${CUDA_HOME:-/usr/local/cuda}/bin

step "CPU: a ninth seed is within the spread of eight" 120 cpu_seeds
step "CPU: walls that absorb 5% more are not" 30 cpu_wrong_room
step "CPU: two ranks write the bytes of one" 60 cpu_ranks
step "CPU: two ranks train the model of one" 120 cpu_training
step "CPU: half of the samples train another" 30 cpu_wrong_training

# What matters most comes first, in case the time runs out.
gpu_step "parameters of two rooms, against the CPU's" 30 gpu_parameters rooms
gpu_step "parameters of a shoebox, against the CPU's" 30 gpu_parameters shoebox
gpu_step "renders the CPU's echograms as the CPU does" 20 gpu_renders
gpu_step "its waveforms repeat, and are the CPU's" 30 gpu_stores_waveforms
gpu_step "two runs of mras write the same bytes" 40 gpu_repeats
gpu_step "mras as echograms, end to end" 100 gpu_speed
gpu_step "rendering of mras" 20 gpu_render_speed
gpu_step "ten steps of training, against the CPU's" 40 gpu_training
for program in "$build"/tests/test_*; do
  gpu_step "${program##*/}" 90 gpu_tests "$program"
done
gpu_step "scores a model that the CPU trained" 30 gpu_scores cpu
for precision in fp32 bf16; do
  gpu_step "trains in $precision a model that the CPU scores" 45 gpu_scores $precision
done
gpu_step "renders binaural echograms as the CPU does" 30 gpu_binaural
gpu_step "trains a localizer that the CPU scores" 30 gpu_localizer
gpu_step "two runs train the same bytes" 30 gpu_training_repeats
gpu_step "a training step, beside PyTorch" 90 gpu_step_speed
for tool in memcheck racecheck initcheck; do
  gpu_step "$tool of simulate" 45 gpu_sanitize_simulate $tool
done
gpu_step "memcheck of train" 60 gpu_sanitize_train
gpu_step "two ranks on it write the bytes of one" 30 gpu_ranks
gpu_step "two ranks on it train the model of one" 40 gpu_training_shared
gpu_step "several write the bytes of one" 40 gpu_all
gpu_step "several train the model of one, by NCCL" 60 gpu_training_nccl

{
  printf '\n%s. %s\n\n' "$("$echofield" --version)" "$heading"
  printf '%-8s  %-48s %4s  %s\n' result check s detail
  printf '%s\n' "${rows[@]}" ""
  echo "${counts[passed]} passed, ${counts[FAILED]} failed, ${counts[skipped]} skipped, in" \
    "$SECONDS s. The logs are in $logs"
  ((!emulated)) || echo "${counts[emulated]} more went through on the emulated worker."
  ((gpu_count > 0 && !emulated)) || echo "Nothing ran on a GPU."
  ((!tiny)) || echo "The sizes were tiny, so the speeds mean nothing."
} | tee "$logs/table.txt"
((counts[FAILED] == 0))
