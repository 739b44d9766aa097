# shellcheck shell=bash disable=SC2154  # The scripts that source this set the variables.
# The jobs that references.sh runs on the CPU, and that the steps of check.sh run again on a GPU.

fail() {
  echo "$*"
  exit 1
}

# on_ranks COUNT COMMAND...: on this machine alone, even inside a Slurm job.
on_ranks() {
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    "${MPIEXEC:-mpiexec}" --stdin none --oversubscribe --bind-to none --mca plm isolated \
    --mca ras ^slurm --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none --mca orte_execute_quiet 1 -n "$@"
}

# simulate ROOM DEVICE FOLDER [OPTION...]
simulate() { "$echofield" simulate "$here/$1.toml" --device "$2" -o "$3" "${@:4}"; }

# flats FOLDER [OPTION...]: small apartments, from the CPU.
flats() {
  "$echofield" simulate demo --device cpu --set solver.rays=3000 --set response.sample_rate=16000 \
    --set 'scene.room_size_m=[2.6, 3.2]' -o "$@"
}

# training DEVICE MODEL [STEPS [OPTION...]]: sets `command`.
training() {
  command=("$echofield" train heatmap "$references/flats" --batch "${batch:-4}" --hold-out 0.25
    --device "$1" -o "$2" --steps "${3:-10}" "${@:4}")
}

train() {
  training "$@"
  "${command[@]}"
}
