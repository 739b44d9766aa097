#!/usr/bin/env bash
# Checks a build's GPU path against the CPU's references, and times it. docs/gpu.md describes it.
# Usage: check.sh BUILD_DIR REFERENCES_DIR [--tiny] [--list] [STEP|GROUP]...
# shellcheck disable=SC2317  # Traps call some of the functions.
set -uo pipefail

misuse() {
  echo "gpu-check: $*" >&2
  echo "Usage: gpu-check [--tiny] [--list] [STEP|GROUP]..." >&2
  exit 2
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
slot_s=570 survey_s=20 budget_s=${GPU_CHECK_SECONDS:-570}
[[ $budget_s =~ ^[1-9][0-9]{0,5}$ ]] || misuse "GPU_CHECK_SECONDS must be a whole number above 0"

names=() usual=()
declare -A group_of share_of title_of wanted=()
while read -r name group share title; do
  [[ $name != '#'* ]] || continue
  names+=("$name")
  [[ $share == *'*' ]] || usual+=("$name")
  group_of[$name]=$group title_of[$name]=$title
  share_of[$name]=$((${share%'*'} * budget_s / slot_s))
done <"$here/plan.txt"

tiny=0
for word in "${@:3}"; do
  case $word in
    --tiny) tiny=1 ;;
    --list) exec sed '1,/^#$/d' "$here/plan.txt" ;;
    *)
      found=()
      for name in "${names[@]}"; do [[ $word != "$name" ]] || found+=("$name"); done
      for name in "${usual[@]}"; do [[ $word != "${group_of[$name]}" ]] || found+=("$name"); done
      ((${#found[@]} > 0)) || misuse "there is no step or group $word"
      for name in "${found[@]}"; do wanted[$name]=1; done
      ;;
  esac
done
if ((${#wanted[@]} == 0)); then
  for name in "${usual[@]}"; do wanted[$name]=1; done
fi

[[ -x ${1:-}/echofield ]] || misuse "there is no build in ${1:-}"
[[ -f ${2:-}/made-by ]] || misuse "there are no references in ${2:-}"
build=$(cd "$1" && pwd)
references=$(cd "$2" && pwd)
echofield=$build/echofield
compare=$build/gpu_compare
out=${OUT:-$build}
mkdir -p "$out" && out=$(cd "$out" && pwd) && work=$(mktemp -d) && cd "$work" || exit 2
logs=$work/gpu-check
mkdir "$logs"
cp "$references/claims.txt" "$logs/references.txt"
# Steps add the figures that do not fit in a row.
notes=$work/notes
: >"$notes"
# They describe the Slurm step that this may be in, and not the ranks that it starts.
unset "${!PMI_@}" PMIX_RANK PMIX_NAMESPACE SLURM_STEP_NUM_TASKS

rows=()
declare -A counts=([passed]=0 [emulated]=0 [skipped]=0 [SLOW]=0 [FAILED]=0)
format='%-8s  %-14s  %-46s %4s  %s\n'

# row RESULT STEP SECONDS DETAIL
row() {
  counts[$1]=$((counts[$1] + 1))
  # shellcheck disable=SC2059
  rows+=("$(printf "$format" "$1" "$2" "${title_of[$2]}" "$3" "$4")")
  echo "${rows[-1]}" >&2
}

# step NAME LIMIT_S
step() {
  local name=$1 limit_s=$2 started=$SECONDS status=0 log=$logs/$1.log detail
  if ((limit_s <= 0)); then
    row FAILED "$name" 0 "not run: the check's $budget_s s were spent"
    return
  fi
  export limit_s
  # shellcheck disable=SC2016
  timeout -k 2 "$limit_s" "$BASH" -euo pipefail -c \
    'source "$here/steps/common.sh"; source "$here/steps/$1.sh"; "step_$2"' \
    step "${group_of[$name]}" "$name" </dev/null >"$log" 2>&1 &
  running=$! running_name=$name
  wait "$running" || status=$?
  running=
  detail=$(grep . "$log" | tail -n 1)
  local taken_s=$((SECONDS - started))
  case $status in
    0) row "$success" "$name" "$taken_s" "$detail" ;;
    76) row SLOW "$name" "$taken_s" "$detail" ;;
    77) row skipped "$name" "$taken_s" "$detail" ;;
    *)
      detail=$(grep -m 1 '^echofield: ' "$log" || echo "$detail")
      if ((taken_s >= limit_s)); then
        row FAILED "$name" "$taken_s" "stopped after $limit_s s, at: $detail"
      else
        row FAILED "$name" "$taken_s" "$detail [status $status]"
      fi
      ;;
  esac
}

# The targets are for one GPU, so the steps see only the first unless they ask for all.
find_gpus() {
  local devices ordinals visible
  devices=$(timeout -k 2 $((3 * survey_s)) "$echofield" devices 2>&1)
  {
    echo "$devices" && uname -a && grep -m 1 'model name' /proc/cpuinfo && df -h .
    timeout 5 nvidia-smi
  } >"$logs/machine.log" 2>&1
  read -r -a ordinals <<<"$(sed -n 's/^[a-z]* \([0-9][0-9]*\): .*/\1/p' <<<"$devices" | tr '\n' ' ')"
  gpu_count=${#ordinals[@]}
  emulated=$(grep -c '^emulated [0-9]' <<<"$devices")
  IFS=, read -r -a visible <<<"${CUDA_VISIBLE_DEVICES:-}"
  for ordinal in "${ordinals[@]}"; do all_gpus+=${all_gpus:+,}${visible[ordinal]:-$ordinal}; done
  if ((gpu_count > 0)); then
    export CUDA_VISIBLE_DEVICES=${all_gpus%%,*}
    heading="GPUs: $gpu_count, the first being $(sed -n '2s/^[^:]*: //p' <<<"$devices")"
    ((!emulated)) || heading="GPUs: $gpu_count, emulated on the CPU" success=emulated
  elif [[ $devices == *"cuda absent: "* ]]; then
    no_gpu=${devices#*cuda absent: }
    no_gpu=${no_gpu%;*}
  else
    no_gpu="the worker cannot run"
    title_of[worker]="the worker can run"
    row FAILED worker "$SECONDS" "$(tail -n 1 <<<"$devices")"
  fi
}

report() {
  {
    printf '\n%s. %s. Host cores: %s\n\n' "$("$echofield" --version)" "$heading" "$(nproc)"
    # shellcheck disable=SC2059
    printf "$format" result step check s detail
    printf '%s\n' "${rows[@]}"
    cat "$notes"
    echo
    echo "${counts[passed]} passed, ${counts[FAILED]} failed, ${counts[SLOW]} slow and" \
      "${counts[skipped]} skipped, in $SECONDS s. The logs are in $out/gpu-check.tar.gz"
    ((!emulated)) || echo "${counts[emulated]} more went through on the emulated worker."
    ((gpu_count > 0 && !emulated)) || echo "Nothing ran on a GPU."
    ((!tiny)) || echo "The sizes were tiny, so the speeds mean nothing."
  } | tee "$logs/table.txt" "$out/gpu-check.txt"
  tar -C "$work" -czf "$out/gpu-check.tar.gz" gpu-check
}

# A slot that ends early still returns what was found.
interrupt() {
  trap '' INT TERM
  if [[ -n $running ]]; then
    kill "$running" && wait
    row FAILED "$running_name" - "the check was interrupted"
  fi
  report
  exit 130
}

heading="GPUs: none" success=passed gpu_count=0 emulated=0 all_gpus='' running=''
trap 'rm -rf "$work"' EXIT
trap interrupt INT TERM
find_gpus
export here build references echofield compare logs notes tiny gpu_count emulated all_gpus
PATH+=:${CUDA_HOME:-/usr/local/cuda}/bin

# A step has its own seconds, and may triple them from what the steps before it have left over.
owed_s=0
for name in "${!wanted[@]}"; do owed_s=$((owed_s + share_of[$name])); done
((owed_s < budget_s - survey_s * budget_s / slot_s)) ||
  budget_s=$((owed_s + survey_s * budget_s / slot_s))
for name in "${names[@]}"; do
  [[ -v wanted[$name] ]] || continue
  owed_s=$((owed_s - share_of[$name]))
  left_s=$((budget_s - SECONDS))
  limit_s=$((left_s - owed_s))
  ((limit_s >= share_of[$name])) || limit_s=${share_of[$name]}
  ((limit_s <= 3 * share_of[$name])) || limit_s=$((3 * share_of[$name]))
  ((limit_s <= left_s)) || limit_s=$left_s
  if ((gpu_count > 0)); then step "$name" "$limit_s"; else row skipped "$name" 0 "$no_gpu"; fi
done

report || exit 2
((counts[FAILED] + counts[SLOW] == 0)) || exit 1
((counts[passed] + counts[emulated] > 0)) || exit 77
