#!/usr/bin/env bash
# Runs ranks on two hosts, which are network namespaces joined by a virtual cable. As root.
set -euo pipefail
[[ ${1:-} == --inside ]] || exec unshare --net --pid --fork --kill-child --mount-proc "$0" --inside

echofield=${ECHOFIELD:-$(dirname "$(readlink -f "$0")")/../../build/echofield}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# This namespace is the first host. A sleeping process holds the second, with a name of its own.
unshare --net --uts sleep infinity &
other=$!
while [[ $(readlink "/proc/$other/ns/uts") == "$(readlink /proc/self/ns/uts)" ]]; do sleep 0.05; done
there=(nsenter --target "$other" --net --uts)
ip link add cable type veth peer name cable netns "$other"
ip address add 10.0.0.1/24 dev cable
"${there[@]}" ip address add 10.0.0.2/24 dev cable
for link in lo cable; do
  ip link set $link up
  "${there[@]}" ip link set $link up
done
"${there[@]}" hostname second
printf '#!/usr/bin/env bash\nshift\nexec %s sh -c "$*"\n' "${there[*]}" >agent
chmod +x agent

mpirun=(mpirun --allow-run-as-root --oversubscribe --bind-to none)
across=("${mpirun[@]}" --mca plm_rsh_agent "$work/agent" --mca pml ob1 --mca btl "self,vader,tcp"
  --mca btl_tcp_if_include cable --mca oob_tcp_if_include cable)
sent_bytes() { awk '$1 == "cable:" { print $10 }' /proc/net/dev; }

# With 24 scenes ranks work alone. With 2 sources of few receivers, they write one shard together.
for size in "scene.count=24" "scene.count=1"; do
  job=(simulate demo --set "$size" --set solver.rays=3000 --set 'scene.room_size_m=[2.2, 2.4]')
  [[ $size != *=1 ]] || job+=(--set positions.max_sources=6 --set positions.grid.spacing_m=0.6)
  "$echofield" "${job[@]}" -o "plain-$size" >/dev/null 2>&1
  "${across[@]}" --host 10.0.0.1:2,10.0.0.2:2 -n 4 "$echofield" "${job[@]}" -o "tcp-$size" 2>/dev/null | grep "on 4 ranks"
  diff -r "plain-$size" "tcp-$size"
done
echo "passed: four ranks on two hosts write the bytes of a plain run"

training=(train heatmap plain-scene.count=24 --steps 20 --batch 2)
"${mpirun[@]}" -n 2 "$echofield" "${training[@]}" -o plain.h5 >/dev/null 2>&1
before=$(sent_bytes)
"${across[@]}" --host 10.0.0.1,10.0.0.2 -n 2 "$echofield" "${training[@]}" -o tcp.h5 >/dev/null 2>&1
cmp plain.h5 tcp.h5
sent=$((($(sent_bytes) - before) / 1000000))
((sent > 30))
echo "passed: two hosts train the model of two ranks on one, with $sent MB sent over the cable"
