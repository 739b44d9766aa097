#!/usr/bin/env bash
# The batch script of every job: job.sh SLURM_FOLDER SITE_FILE PARTS cpu|gpu ARGUMENT...
# It runs `echofield ARGUMENT...` on all its tasks, and requeues itself if that stops unfinished.
# Nothing comes through the environment, which a site may drop with SBATCH_EXPORT=NONE.
set -euo pipefail

# Slurm warns this script, and not its tasks, which may not have started yet.
warned=0 ending=0
trap 'warned=1' USR1
# After scancel the job must stay cancelled, and after pre-emption Slurm requeues it itself.
trap 'ending=1' TERM

slurm=$1 # Slurm runs a copy of this script, from a folder of its own.
ECHOFIELD_SITE=$2 parts=$3 kind=$4
shift 4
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
  command+=(--part "$SLURM_ARRAY_TASK_ID/$parts")
fi

# Sets `status`. The warning is passed on, and a step that is still at work halfway to the time
# limit is killed, which loses only what it has not saved.
run_step() {
  # --wait ends the tasks that a dead one leaves behind, yet lets all tell their status.
  srun --mpi="$MPI" --export=ALL --wait=60 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${command[@]}" &
  local step=$! deadline='' killed=0
  while kill -0 "$step" 2>/dev/null; do
    if ((warned)) && [[ -z $deadline ]]; then
      kill -USR1 "$step" 2>/dev/null || true
      deadline=$((SECONDS + WARNING_S / 2))
    elif [[ -n $deadline ]] && ((SECONDS >= deadline && !killed)); then
      kill -TERM "$step" 2>/dev/null || true
      killed=1
    fi
    sleep 0.2 || true
  done
  status=0
  wait "$step" || status=$?
  # The warning kills an srun, or a task, that is still starting.
  if ((warned && (killed ? status != 0 : status > 128))); then status=$unfinished; fi
}

status=$unfinished
((warned || ending)) || run_step

if ((status == unfinished && !ending)); then
  echo "Unfinished, so job $SLURM_JOB_ID goes back into the queue" >&2
  # The number of an array's last task is also that of the whole array.
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
fi
exit "$status"
