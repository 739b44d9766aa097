#!/usr/bin/env bash
# Makes the shipped heatmap model again: heatmap.sh FOLDER leaves FOLDER/heatmap.h5, and 6.3 GB of data.
set -euo pipefail
echofield=${ECHOFIELD:-$(dirname "$(readlink -f "$0")")/../../build/echofield}
folder=${1:?Usage: heatmap.sh FOLDER}

# Air is a setting of a whole dataset, so there are three.
"$echofield" simulate homes -o "$folder/usual-air"
"$echofield" simulate homes -o "$folder/no-air" \
  --set seed=102 --set scene.count=1000 --set air.absorption=false
"$echofield" simulate homes -o "$folder/dry-air" \
  --set seed=103 --set scene.count=1000 --set air.humidity_percent=25
"$echofield" train heatmap "$folder"/{usual,no,dry}-air -o "$folder/heatmap.h5" \
  --steps 40000 --batch 16 --hold-out 0 --precision "${PRECISION:-bf16}"
