# shellcheck shell=bash disable=SC2154  # check.sh and common.sh set the variables.
# Several ranks, on one GPU and on all.

step_two_ranks() {
  need_apartments
  on_ranks 2 "$echofield" simulate mras --device cuda -o on-ranks "${apartments[@]}"
  same_datasets apartments on-ranks
}

step_train_ranks() {
  need_model
  training cuda shared.h5
  on_ranks 2 "${command[@]}"
  near_weights gpu.h5 shared.h5
}

step_gpus() {
  ((gpu_count > 1)) || skip "there is one GPU"
  need_apartments
  CUDA_VISIBLE_DEVICES=$all_gpus mras cuda on-all "${apartments[@]}"
  same_datasets apartments on-all
}

step_nccl() {
  ((gpu_count > 1)) || skip "there is one GPU"
  need_model
  CUDA_VISIBLE_DEVICES=$all_gpus NCCL_DEBUG=WARN train cuda on-all.h5 2>&1 | tee said
  ((emulated)) || grep -q 'through NCCL' said || fail "NCCL was not used"
  near_weights gpu.h5 on-all.h5
}
