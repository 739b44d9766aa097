#!/usr/bin/env bash
# Runs what containers/cpu.def runs, in a fresh Debian 12 from debootstrap. As root.
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")/../..
if [[ ${1:-} != --inside ]]; then
  system=$(mktemp -d)
  # The mounts end with their namespace, before this runs.
  trap 'rm -rf --one-file-system "$system"' EXIT
  chmod 755 "$system"
  debootstrap --variant=minbase bookworm "$system" ${MIRROR:+"$MIRROR"} >&2
  unshare --mount --pid --fork --kill-child "$0" --inside "$system"
  exit
fi

system=$2
mkdir "$system/opt/echofield"
while read -r from to; do
  cp -r "$root/$from" "$system$to"
done < <(sed -n '/^%files/,/^$/p' "$root/containers/cpu.def" | grep '^ ')
cp /etc/hosts "$system/etc/hosts"
mount -t proc proc "$system/proc"
for folder in dev sys; do mount --rbind /$folder "$system/$folder"; done

inside=(chroot "$system" env -u TMPDIR PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin)
"${inside[@]}" /opt/echofield/containers/install.sh cpu >&2
"${inside[@]}" /opt/echofield/containers/two-ranks.sh /tmp cpu
echo "passed: the install script builds in a fresh Debian, and the program runs on two ranks"
