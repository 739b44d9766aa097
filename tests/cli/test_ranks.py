"""The program alone, on the cores that it finds, and under launchers."""

import os
import signal

import pytest
from conftest import Program
from processes import living, wait_for
from small_jobs import box_job, digests, settings, shards

CORES = sorted(os.sched_getaffinity(0))
ONE_CORE = ["taskset", "-c", CORES[0]]
needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="only one core is allowed")

# Sources and receivers. Ranks take the first job's shards whole, and write the second's together.
MANY_SHARDS = (5, 260)
ONE_SHARD = (9, 5)
both_ways = pytest.mark.parametrize("size", [MANY_SHARDS, ONE_SHARD], ids=["apart", "together"])


@pytest.fixture(scope="module")
def ranks_for_two_cores(echofield):
    """A build whose kernels use threads fills its cores from one rank."""
    commands = (echofield.path.parent / "compile_commands.json").read_text()
    return 1 if "ECHOFIELD_KERNELS_USE_THREADS=true" in commands else 2


def test_exchanges_between_ranks(echofield):
    Program(echofield.path.parent / "tests" / "test_workflows")("[mpi]", ranks=3, timeout=120)


@both_ways
@pytest.mark.parametrize(
    "response",
    [
        ("response.seconds=0.25",),
        ("response.format=ambisonic", "response.order=2"),
        ("response.store=echograms",),
        ("response.store=parameters",),
    ],
    ids=["mono", "ambisonic", "echograms", "parameters"],
)
def test_the_same_bytes_on_any_number_of_ranks(echofield, tmp_path, size, response):
    command = ("simulate", box_job(tmp_path, *size), *settings(*response), "-o")
    echofield(*command, tmp_path / "1", wrapper=ONE_CORE)
    expected = digests(tmp_path / "1")
    for ranks in (None, 2, 3):
        result = echofield(*command, tmp_path / str(ranks), ranks=ranks)
        assert result.stdout.count("responses") == 1
        assert digests(tmp_path / str(ranks)) == expected


def test_groups_write_large_shards_as_one_rank_does(echofield, tmp_path):
    command = (
        "simulate",
        box_job(tmp_path, sources=20, receivers=25),
        "--set",
        "response.seconds=3",
    )
    echofield(*command, "-o", tmp_path / "1", ranks=1)
    echofield(*command, "-o", tmp_path / "3", ranks=3)
    assert [path.stat().st_size > 2**24 for path in shards(tmp_path / "1")] == [True, True]
    assert digests(tmp_path / "3") == digests(tmp_path / "1")


def test_more_ranks_than_work(echofield, tmp_path):
    echofield("simulate", box_job(tmp_path, 1, 1), "-o", tmp_path / "out", ranks=3)
    assert echofield("info", tmp_path / "out", ranks=3).stdout.count("responses  1\n") == 1


@needs_two_cores
@both_ways
def test_it_takes_the_cores_that_it_is_allowed(echofield, tmp_path, size, ranks_for_two_cores):
    def ranks_used(name, job_size=size, cores=CORES[:2], env=None):
        wrapper = ["taskset", "-c", ",".join(map(str, cores))]
        job = box_job(tmp_path, *job_size)
        result = echofield("simulate", job, "-o", tmp_path / name, wrapper=wrapper, env=env)
        return int(result.stdout.split()[-2])

    assert ranks_used("two") == ranks_for_two_cores
    assert ranks_used("mask", cores=CORES[:1]) == 1
    assert ranks_used("limit", env={"ECHOFIELD_CORES": "1"}) == 1
    assert ranks_used("one unit", job_size=(1, 3)) == 1
    assert ranks_used("slurm", env={"SLURM_CPUS_ON_NODE": "1"}) == 1
    step = {"SLURM_JOBID": "7", "SLURM_NODELIST": "localhost", "SLURM_STEP_NUM_TASKS": "1"}
    assert ranks_used("step", env={**step, "SLURM_CPUS_ON_NODE": "2"}) == ranks_for_two_cores


@needs_two_cores
def test_its_own_ranks_need_no_mpi_and_no_room_for_files(echofield, tmp_path, ranks_for_two_cores):
    command = ("simulate", box_job(tmp_path, *ONE_SHARD), "--set", "response.store=parameters")
    small = ["sh", "-c", 'ulimit -f 200; exec "$@"', "sh"]
    broken = {"OMPI_MCA_btl": "absent", "OMPI_MCA_pml": "absent"}
    result = echofield(*command, "--cores", 2, "-o", tmp_path / "out", env=broken, wrapper=small)
    assert f"on {ranks_for_two_cores} rank" in result.stdout


@needs_two_cores
def test_a_rank_that_dies_ends_the_others(echofield, tmp_path, ranks_for_two_cores):
    if ranks_for_two_cores == 1:
        pytest.skip("this build uses threads, and starts no ranks")
    out = tmp_path / "out"
    job = box_job(tmp_path, *ONE_SHARD, rays=10**8)
    with echofield.start("simulate", job, "--cores", 2, "-o", out) as process:
        wait_for(lambda: (out / "shards").exists() and len(living(out)) == 3)
        os.kill(max(set(living(out)) - {process.pid}), signal.SIGKILL)
        assert "ended early: Killed" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert not living(out)


@pytest.mark.parametrize("ranks", [None, 3])
def test_bad_input_ends_all_ranks_and_writes_nothing(echofield, tmp_path, ranks):
    job = box_job(tmp_path, *ONE_SHARD)
    out = tmp_path / "new" / "out"
    for arguments, cause in [
        ((job, *settings("response.secnds=1")), "seconds"),
        ((job, *settings("positions.sources=[[9, 1, 1]]")), "outside"),
        ((tmp_path / "absent.toml",), "absent.toml"),
        ((job, "--device", "cuda"), "no CUDA"),
    ]:
        assert cause in echofield.refuses("simulate", *arguments, "-o", out, ranks=ranks)
        assert not out.parent.exists()


def test_every_rank_has_the_status(echofield, tmp_path):
    tell = ["sh", "-c", '"$@"; echo "status $?"', "sh"]
    result = echofield("info", tmp_path, ranks=3, wrapper=tell)
    assert result.stdout.count("status 2") == 3


def test_ranks_that_read_different_jobs_stop(echofield, tmp_path):
    differ = ["sh", "-c", 'exec "$@" --set seed=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}', "sh"]
    command = ("simulate", box_job(tmp_path, *ONE_SHARD), "-o", tmp_path / "out")
    result = echofield(*command, ranks=2, wrapper=differ, check=False, timeout=120)
    assert result.returncode == 2
    assert "different jobs" in result.stderr
    assert not (tmp_path / "out").exists()


@both_ways
@pytest.mark.parametrize("ranks", [None, 3])
def test_a_write_that_fails_ends_all_ranks(echofield, tmp_path, size, ranks):
    # The limit leaves room for MPI's shared memory. Under mpirun only the last rank has it.
    limit = '[ "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-2}}" = 2 ] && ulimit -f 20000; exec "$@"'
    seconds = 1 if size == MANY_SHARDS else 30
    long = settings("response.format=ambisonic", "response.order=3", f"response.seconds={seconds}")
    out = tmp_path / "out"
    command = ("simulate", box_job(tmp_path, *size, rays=20000), "-o", out, *long)
    wrapper = ["env", "OMPI_MCA_btl_sm_segment_size=4194304", "sh", "-c", limit, "sh"]
    result = echofield(*command, ranks=ranks, wrapper=wrapper, check=False, timeout=120)
    assert result.returncode == 1
    assert result.stderr.count("echofield: ") == 1
    assert "File too large" in result.stderr
    assert sorted(path for path in out.rglob("*") if path.is_file()) == shards(out)
    assert out.exists() == bool(shards(out))


@needs_two_cores
@both_ways
@pytest.mark.parametrize("how", ["ctrl-c", "terminate", "kill"])
def test_a_signal_ends_every_rank(echofield, tmp_path, size, how, ranks_for_two_cores):
    out = tmp_path / "out"
    number = {"ctrl-c": signal.SIGINT, "terminate": signal.SIGTERM, "kill": signal.SIGKILL}[how]
    job = box_job(tmp_path, *size, rays=10**8)
    # Shells start background jobs with SIGINT ignored.
    with echofield.start(
        "simulate", job, "-o", out, wrapper=["env", "--default-signal", "ECHOFIELD_GRACE_SECONDS=1"]
    ) as process:
        try:
            wait_for(lambda: (out / "shards").exists() and len(living(out)) >= ranks_for_two_cores)
            (os.killpg if how == "ctrl-c" else os.kill)(process.pid, number)
            assert process.wait(60) == (75 if how == "terminate" else -number)
        finally:
            process.kill()
    wait_for(lambda: not living(out))
    assert not (out / "dataset.h5").exists()


def test_copies_that_mpi_does_not_connect(echofield, tmp_path):
    def task(number, *arguments):
        env = {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": str(number)}
        return echofield(*arguments, env=env, check=False)

    assert [task(number, "--version").stdout.count("echofield") for number in (0, 1)] == [1, 0]
    command = ("simulate", box_job(tmp_path, 1, 1), "-o", tmp_path / "out")
    first, second = task(0, *command), task(1, *command)
    assert (first.returncode, second.returncode, second.stderr) == (2, 2, "")
    assert "--mpi=pmix" in first.stderr
    assert not (tmp_path / "out").exists()


@needs_two_cores
def test_cores_limits_the_ranks(echofield, tmp_path):
    command = ("simulate", box_job(tmp_path, *ONE_SHARD), "-o", tmp_path / "out")
    assert "--cores" in echofield.refuses(*command, "--cores", 0)
    assert echofield(*command, "--cores", 1).stdout.endswith("on 1 rank\n")
    assert "cpu: 1 core\n" in echofield("devices", "--cores", 1).stdout


def test_one_task_alone_may_ask_for_the_version(echofield):
    first_only = ["bash", "-c", '((${OMPI_COMM_WORLD_RANK:-$PMI_RANK})) || exec "$@"', "bash"]
    assert "echofield" in echofield("--version", ranks=2, wrapper=first_only, timeout=60).stdout


def test_a_colon_in_the_path_names_no_file_system(echofield, tmp_path):
    job, out = box_job(tmp_path, *ONE_SHARD), tmp_path / "run 12:30"
    echofield("simulate", job, "-o", out, ranks=2, env={"OMPI_MCA_io": "^ompio"})
    assert "whole" in echofield("verify", out).stdout
