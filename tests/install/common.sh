# shellcheck shell=bash
# For the checks of this folder: `root` is the checkout, and they start in an empty folder, `work`.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'status=$?; ((status == 0)) && rm -rf "$work" || echo "FAILED: see $work"' EXIT
chmod 755 "$work"
cd "$work" || exit

# What a user would clone, with any edits that are not committed.
copy_checkout() {
  mkdir "$1"
  git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -cT - | tar -xC "$1"
}
