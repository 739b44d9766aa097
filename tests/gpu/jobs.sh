# shellcheck shell=bash disable=SC2154  # The scripts that source this set the variables.
# The jobs that references.sh runs on the CPU, and that the steps of check.sh run again on a GPU.

# Of the models that are scored, and not compared weight by weight.
# shellcheck disable=SC2034
scored_steps=100

fail() {
  echo "$*"
  exit 1
}

# on_ranks COUNT COMMAND...: on this machine alone, even inside a Slurm job.
on_ranks() {
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    "${ECHOFIELD_MPIEXEC:-mpiexec}" --stdin none --oversubscribe --bind-to none --mca plm isolated \
    --mca ras ^slurm --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none --mca orte_execute_quiet 1 -n "$@"
}

# simulate ROOM DEVICE FOLDER [OPTION...]
simulate() { "$echofield" simulate "$here/$1.toml" --device "$2" -o "$3" "${@:4}"; }

# training DEVICE MODEL [STEPS [OPTION...]]: sets `command`.
training() {
  command=("$echofield" train heatmap "$references/flats" --batch "${batch:-4}" --hold-out 0.25
    --device "$1" -o "$2" --steps "${3:-10}" "${@:4}")
}

train() {
  training "$@"
  "${command[@]}"
}

# score MODEL DEVICE
score() { "$echofield" evaluate "$1" "$references/flats" --json --device "$2"; }
