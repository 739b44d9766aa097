#!/usr/bin/env bash
# Starts a one-node Slurm in a network namespace of its own, and runs slurm/submit against it. As root.
# ECHOFIELD names another build's program, and SRUN_MPI what its MPI needs, such as pmi2.
set -euo pipefail
[[ ${1:-} == --inside ]] || exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" --inside

root=$(dirname "$(readlink -f "$0")")/../..
echofield=${ECHOFIELD:-$root/build/echofield}
work=$(mktemp -d)
trap 'status=$?; ((status == 0)) && rm -rf "$work" || echo "FAILED: see $work"' EXIT
chmod 755 "$work"
cd "$work"

start_slurm() {
  ip link set lo up
  # The daemons listen on the address of the host's name, and resolve none without a second one.
  hostname localhost
  ip address add 127.0.0.2/8 dev lo
  mkdir state spool
  mungekey --create --keyfile munge.key
  munged --force --key-file "$work/munge.key" --socket "$work/munge" --pid-file "$work/munge.pid" \
    --log-file "$work/munge.log" --seed-file "$work/munge.seed"
  export SLURM_CONF=$work/slurm.conf
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
AuthInfo=socket=$work/munge,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=pmix
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
NodeName=localhost CPUs=4
PartitionName=other Nodes=ALL Default=YES State=DOWN
PartitionName=ours Nodes=ALL
END
  slurmctld
  slurmd
  patience_s=30 wait_for is_idle
}

is_idle() { [[ $(sinfo --noheader --partition ours --format %T 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
has_files() { compgen -G "$1" >/dev/null; }
has_state() { [[ $(scontrol show job "$1") == *"JobState=$2"* ]]; }
was_requeued() { [[ $(scontrol show job "$1") != *Restarts=0* ]]; }

wait_for() {
  local deadline=$((SECONDS + ${patience_s:-200}))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "Gave up waiting for: $*" && exit 1; }
    sleep 0.1
  done
}

# Prints the number of the last job.
submit() { "$root/slurm/submit" --logs "$awkward logs" --name "$awkward" "$@" | tail -n 1 | cut -d ' ' -f 2; }

ends_well() {
  wait_for queue_is_empty
  has_state "$1" COMPLETED
}

start_slurm
awkward="it's a \"100%j\" \$(touch run) \`name\`"
export ECHOFIELD_SITE=$work/site.sh
printf 'PARTITION=ours\nPROGRAM=%q\nWARNING_S=55\nMPI=%s\n' "$echofield" "${SRUN_MPI:-pmix}" >"$ECHOFIELD_SITE"
job=(--set scene.count=40 --set solver.rays=3000 --set 'scene.room_size_m=[2.6, 3.2]')
"$echofield" simulate demo -o plain "${job[@]}" &>plain.log
"$echofield" train heatmap plain --cores 2 -o plain.h5 --steps 400 --batch 2 &>>plain.log

id=$(submit --ranks 2 chain demo "$awkward" heatmap "$awkward.h5" "${job[@]}" -- --steps 400 --batch 2)
ends_well "$id"
diff -r plain "$awkward"
cmp plain.h5 "$awkward.h5"
grep -q "input rir" "$awkward logs/evaluate-$id.log"
[[ $(scontrol show job "$id") == *"JobName=$awkward-evaluate"* && ! -e run ]]
echo "passed: the chain gives the dataset and the model of a plain run"

# A stand-in shows what a container would be given. No image is involved.
cat >apptainer <<END
#!/usr/bin/env bash
[[ "\${*:1:5}" == "exec --bind /my data the image.sif echofield" ]] && exec $(printf %q "$echofield") "\${@:6}"
END
chmod +x apptainer
{ cat site.sh && printf 'APPTAINER=%q\nIMAGE="the image.sif"\nBINDS=("/my data")\nPROGRAM=false\n' "$work/apptainer"; } >image.sh
id=$(SBATCH_EXPORT=NONE ECHOFIELD_SITE=$work/image.sh submit --array 3 simulate demo array "${job[@]}")
ends_well "$id"
grep -q "there already" "$awkward logs/simulate-$id.log"
diff -r plain array
echo "passed: an array of three, through a stand-in for Apptainer, gives it without our environment"

id=$(submit --ranks 2 simulate demo requeued "${job[@]}")
wait_for has_files "requeued/shards/*.h5"
scancel --signal=USR1 "$id"
ends_well "$id"
was_requeued "$id"
diff -r plain requeued
id=$(submit --ranks 2 train heatmap plain requeued.h5 --steps 400 --batch 2)
wait_for has_files "requeued.h5.resume-*"
scancel --batch --signal=USR1 "$id"
ends_well "$id"
grep -q "going on from step" "$awkward logs/train-$id.log"
cmp plain.h5 requeued.h5
echo "passed: after a signal, simulate and train requeue themselves and end with the same bits"

# The first time, this site's settings take long to load.
# shellcheck disable=SC2016
{ cat site.sh && echo '[[ -z ${SLURM_JOB_ID:-} || -e loaded ]] || { touch loaded && sleep 3; }'; } >slow.sh
id=$(ECHOFIELD_SITE=$work/slow.sh submit simulate demo early "${job[@]}")
wait_for has_files loaded
scancel --batch --signal=USR1 "$id"
ends_well "$id"
was_requeued "$id"
diff -r plain early
echo "passed: a warning that comes before the program has started requeues the job"

{ cat site.sh && echo WARNING_S=4; } >hasty.sh
id=$(ECHOFIELD_SITE=$work/hasty.sh submit --ranks 2 simulate demo endless --set solver.rays=100000000)
wait_for has_files "endless/shards"
scancel --batch --signal=USR1 "$id"
patience_s=90 wait_for was_requeued "$id"
scancel "$id"
wait_for queue_is_empty
echo "passed: a job that is slow to stop is killed and requeued"

# The other task's shell would read nothing, and end.
typed="((SLURM_PROCID)) || $(printf %q "$echofield") simulate demo -o typed ${job[*]@Q}; exit"
timeout 120 script --quiet --return --log-out typed.log \
  --command "srun --partition ours -n 2 --pty bash -c ${typed@Q}" >/dev/null
diff -r plain typed
echo "passed: a command works in the shell of a step with two tasks"

id=$(submit --time 1 simulate mras limited)
wait_for was_requeued "$id"
has_files "limited/shards/*.h5"
wait_for has_state "$id" RUNNING
scancel "$id"
wait_for queue_is_empty
has_state "$id" CANCELLED
echo "passed: a job requeues itself before its time limit, and stays cancelled after scancel"
