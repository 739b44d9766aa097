# shellcheck shell=bash
# Reads the defaults, and then the site's own file. `slurm` names this folder.

# shellcheck source=slurm/site.example.sh
source "${slurm:?}/site.example.sh"
if [[ -n ${ECHOFIELD_SITE:-} || -f $slurm/site.sh ]]; then
  # shellcheck source=/dev/null
  source "${ECHOFIELD_SITE:-$slurm/site.sh}"
fi
