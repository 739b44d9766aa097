# shellcheck shell=bash disable=SC2034  # submit and job.sh read these.
# Copy this to site.sh beside it, or name your copy in ECHOFIELD_SITE. Empty values are left out.

ACCOUNT=
PARTITION=
GPU_PARTITION=
MODULES=()     # loaded in every job: (gcc/12 openmpi/4.1)
GPU_MODULES=() # and in GPU jobs: (cuda/13.0 cudnn/9 nccl)
MPI=pmix       # for srun --mpi

# Either a program on a shared disk. By default, this checkout's build/ or build-cuda/.
PROGRAM=
GPU_PROGRAM=
# Or an image, which then comes first.
IMAGE=
GPU_IMAGE=
APPTAINER=apptainer # or singularity
BINDS=()            # folders that jobs need in the container, beside the one they start in: (/scratch)

TIME=04:00:00
WARNING_S=180     # before the time limit, a job is told to stop, and requeues itself
CPUS_EACH_GPU=8   # they prepare its batches
SBATCH_OPTIONS=() # for every job: (--qos=normal --mem-per-cpu=2G)
