# shellcheck shell=bash disable=SC2154  # check.sh and common.sh set the variables.
# The shortest runs that use the GPU. Launches wait, so that an error names the kernel at fault.

export CUDA_LAUNCH_BLOCKING=1

step_simulate() {
  simulate rooms cuda smoke --set solver.rays=512 --set response.store=waveforms \
    --set response.seconds=0.3
  "$echofield" verify smoke
}

step_train() { ECHOFIELD_CUDA_GRAPH=0 train cuda smoke.h5 2 | grep '^method: '; }
