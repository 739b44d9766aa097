#!/usr/bin/env bash
# Builds an image, and checks that two ranks in it make the dataset of one: try-image.sh cpu|cuda IMAGE
# Further arguments go to `apptainer build`, such as --fakeroot or --build-arg CUDA_ARCH=80.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
if [[ $# -lt 2 || ! -f $root/containers/$1.def ]]; then
  echo "Usage: try-image.sh cpu|cuda IMAGE [OPTION...]" >&2
  exit 2
fi
image=$(readlink -f "$2")
apptainer=${APPTAINER:-$(command -v apptainer || echo singularity)}
if [[ -e $image ]]; then
  echo "$image is there already, so it is only tried" >&2
else
  (cd "$root" && "$apptainer" build "${@:3}" "$image" "containers/$1.def")
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
inside=("$apptainer" exec --bind "$work")
[[ $1 == cpu ]] || inside+=(--nv)
"${inside[@]}" "$image" /opt/echofield/containers/two-ranks.sh "$work" "$1"
