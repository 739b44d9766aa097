#!/usr/bin/env bash
# The batch script of every job: job.sh SLURM_FOLDER cpu|gpu ARGUMENT...
# It runs `echofield ARGUMENT...` on all its tasks, and requeues itself if that stops unfinished.
set -euo pipefail

slurm=$1 # Slurm runs a copy of this script, from a folder of its own.
kind=$2
shift 2
# shellcheck source=slurm/site-settings.sh
source "$slurm/site-settings.sh"
unfinished=75

if [[ $kind == gpu ]]; then
  modules=("${MODULES[@]}" "${GPU_MODULES[@]}")
  program=${GPU_PROGRAM:-$slurm/../build-cuda/echofield} image=$GPU_IMAGE
else
  modules=("${MODULES[@]}")
  program=${PROGRAM:-$slurm/../build/echofield} image=$IMAGE
fi
if ((${#modules[@]} > 0)); then
  set +u # Module systems read variables that are not set.
  module load "${modules[@]}"
  set -u
fi

command=("$program")
if [[ -n $image ]]; then
  command=("$APPTAINER" exec)
  [[ $kind == cpu ]] || command+=(--nv)
  for folder in "${BINDS[@]}"; do command+=(--bind "$folder"); done
  command+=("$image" echofield)
fi
command+=("$@")
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
  command+=(--part "$SLURM_ARRAY_TASK_ID/${ECHOFIELD_PARTS:?}")
fi

# Slurm's warning goes straight to the tasks. One that is sent to this script is passed on.
# --wait ends the tasks that a dead one leaves behind, yet lets all tell their status.
srun --mpi="$MPI" --wait=60 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "${command[@]}" &
step=$!
trap 'kill -USR1 "$step" 2>/dev/null || true' USR1
# After scancel the job must stay cancelled, and after pre-emption Slurm requeues it itself.
ending=0
trap 'ending=1' TERM
while kill -0 "$step" 2>/dev/null; do wait "$step" || true; done # A trap cuts a wait short.
status=0
wait "$step" || status=$?

if ((status == unfinished && !ending)); then
  echo "Unfinished, so job $SLURM_JOB_ID goes back into the queue" >&2
  # The number of an array's last task is also that of the whole array.
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
fi
exit "$status"
