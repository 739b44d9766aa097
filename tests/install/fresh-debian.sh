#!/usr/bin/env bash
# Runs a command in a fresh Debian from debootstrap, where FOLDER is /work. As root.
# Usage: fresh-debian.sh SUITE FOLDER COMMAND...
set -euo pipefail

if [[ $1 != --inside ]]; then
  system=$(mktemp -d)
  # The mounts end with their namespace, before this runs.
  trap 'rm -rf --one-file-system "$system"' EXIT
  chmod 755 "$system"
  debootstrap --variant=minbase "$1" "$system" ${MIRROR:+"$MIRROR"} >/dev/null
  unshare --mount --pid --fork --kill-child "$0" --inside "$system" "${@:2}"
  exit
fi

system=$2
mkdir -p "$system"/{work,usr/local/share}
cp /etc/hosts "$system/etc/hosts"
[[ ! -d /usr/local/share/ca-certificates ]] || cp -r /usr/local/share/ca-certificates "$system/usr/local/share"
mount --bind "$3" "$system/work"
mount -t proc proc "$system/proc"
for folder in dev sys; do mount --rbind /$folder "$system/$folder"; done
# Not as the namespace's first process, which would have to reap orphans.
chroot "$system" env -i -C /work HOME=/root LANG=C.UTF-8 \
  PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "${@:4}" &
wait $!
