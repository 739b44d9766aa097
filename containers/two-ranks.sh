#!/usr/bin/env bash
# Checks an installed echofield: two ranks must make the dataset of one. two-ranks.sh FOLDER cpu|cuda
set -euo pipefail

cd "${1:?Usage: two-ranks.sh FOLDER cpu|cuda}"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
for ranks in 1 2; do
  # On this machine alone, even inside a Slurm job.
  mpirun --oversubscribe --bind-to none --mca plm isolated --mca ras ^slurm -n $ranks \
    echofield simulate boxes --set scene.count=100 --device "${2:-cpu}" -o "on-$ranks" | tee made
done
grep -q "on 2 ranks" made
echofield verify on-2
diff -r on-1 on-2
echo "Two ranks made the dataset of one."
