#!/usr/bin/env bash
# Makes the shipped localizers again: localizer.sh FOLDER SPEECH leaves FOLDER/localizer.h5 and
# FOLDER/vast.h5, and 2 GB of data. SPEECH is a folder of dry speech: see docs/localizer.md.
set -euo pipefail
echofield=${ECHOFIELD:-$(dirname "$(readlink -f "$0")")/../../build/echofield}
folder=${1:?Usage: localizer.sh FOLDER SPEECH}
speech=${2:?Usage: localizer.sh FOLDER SPEECH}

"$echofield" simulate vast -o "$folder/vast"
"$echofield" train localizer "$folder/vast" -o "$folder/vast.h5" --preset paper --hold-out 0

"$echofield" simulate boxes -o "$folder/boxes"
"$echofield" train localizer "$folder/boxes" -o "$folder/localizer.h5" --sounds "$speech" \
  --steps 24000 --hold-out 0 --precision "${PRECISION:-bf16}"
