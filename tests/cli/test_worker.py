"""The hand-over, with a mock driver, to the emulated build or to a real CUDA worker."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from conftest import ROOT, Program
from small_jobs import box_job, digests, settings, shards


def named_build(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} names no build folder")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="module")
def pair(echofield, tmp_path_factory):
    """The program with the emulated one beside it, as a CUDA build lays them out."""
    emulated, folder = named_build("ECHOFIELD_EMULATED"), tmp_path_factory.mktemp("pair")
    for name in ("echofield", "gpu_compare"):
        shutil.copy(echofield.path.parent / name, folder / name)
        shutil.copy(emulated / name, folder / f"{name}-cuda")
    (folder / "tests").mkdir()
    for name in ("test_io", "bench_train_step"):
        shutil.copy(emulated / "tests" / name, folder / "tests")
    return Program(folder / "echofield")


@pytest.fixture(params=["emulated", "cuda"])
def either(request):
    """For what stops short of a kernel, which a real worker can do with the mock driver too."""
    if request.param == "emulated":
        return request.getfixturevalue("pair")
    return Program(named_build("ECHOFIELD_CUDA_BUILD") / "echofield")


@pytest.fixture
def command(tmp_path):
    """It makes three shards."""
    job = box_job(tmp_path, 3, 260)
    return ("simulate", job, *settings("response.store=echograms"), "-o", tmp_path / "out")


def each_rank_sees(*lists):
    """A wrapper that shows each rank its own GPUs, as Slurm does."""
    script = 'seen=($0); CUDA_VISIBLE_DEVICES=${seen[OMPI_COMM_WORLD_RANK]} exec "$@"'
    return ["bash", "-c", script, " ".join(lists)]


def device_of(folder):
    with h5py.File(folder / "dataset.h5") as data:
        return data.attrs["device"]


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        ({"MOCK_GPUS": ""}, "no GPU is visible; ask for one"),
        ({"CUDA_VISIBLE_DEVICES": ""}, "no GPU is visible with CUDA_VISIBLE_DEVICES=;"),
        ({"MOCK_DRIVER": "11080"}, "the NVIDIA driver is for CUDA 11.8, and this build needs"),
        ({"MOCK_GPUS": "61"}, "the Mock GPU 0 is sm_61, and this build is for sm_90"),
        ({"MOCK_GPUS": "120"}, "build with a Kokkos for sm_120"),
        ({"MOCK_GPUS": "90p"}, "prohibit"),
        ({"MOCK_INIT_ERROR": "803"}, "cuInit gave error 803"),
        ({"MOCK_INIT_ERROR": "34"}, "stub"),
    ],
)
def test_a_gpu_that_cannot_be_used(either, command, mock_driver, machine, cause):
    env = mock_driver | machine
    message = either.refuses(*command, "--device", "cuda", env=env)
    assert cause in message and message.count("\n") == 1
    assert cause in either.refuses(*command, "--device", "cuda", env=env, ranks=2)
    assert not command[-1].exists()
    said = either(*command, env=env).stderr
    assert said.count("device: cpu") == 1 and cause.split(";")[0] in said
    assert device_of(command[-1]) == "cpu"


def test_only_usable_gpus_are_listed(either, mock_driver):
    env = mock_driver | {"MOCK_GPUS": "90,61,90,90", "CUDA_VISIBLE_DEVICES": "3,1,0"}
    listed = either("devices", env=env).stdout.splitlines()[1:]
    assert [line.split(" ", 1)[1] for line in listed] == ["0: Mock GPU 3", "2: Mock GPU 0"]


def test_ranks_that_chose_differently_stop(either, command, mock_driver):
    launch = {"env": mock_driver, "ranks": 3, "wrapper": each_rank_sees("0", "-1", "0")}
    message = either.refuses(*command, **launch)
    assert "2 of 3 took a GPU, but rank 1 on " in message and "no GPU is visible" in message
    assert "--device cuda: rank 1 on " in either.refuses(*command, "--device", "cuda", **launch)
    assert not command[-1].exists()


def test_the_worker_is_not_for_the_cpu(either, command, mock_driver):
    worker = Program(either.path.with_name("echofield-cuda"))
    assert "run echofield" in worker.refuses(*command, "--device", "cpu", env=mock_driver)


def test_a_cuda_build_works_without_a_driver(command, no_driver):
    program = Program(named_build("ECHOFIELD_CUDA_BUILD") / "echofield")
    assert "no NVIDIA driver" in program.refuses(*command, "--device", "cuda", ranks=2)
    assert "device: cpu (this machine has no NVIDIA driver)" in program(*command).stderr


@pytest.mark.parametrize(
    ("gpus", "ranks", "seen", "line"),
    [
        ("90", None, None, "1 rank on 1 GPU,"),
        ("90,61,90", None, None, "2 ranks on 2 GPUs,"),
        ("90,90,90,90", None, None, "3 ranks on 3 GPUs,"),
        ("90,90", 1, None, "1 rank on 1 GPU,"),
        ("90,90", 3, None, "3 ranks on 2 GPUs, Mock GPU 0); ranks that share"),
        ("90,90", 2, ("1", "0"), "2 ranks on 2 GPUs, Mock GPU 1)\n"),
        ("90,90", 2, ("1", "1"), "2 ranks on 1 GPU, Mock GPU 1); ranks that share"),
    ],
)
def test_ranks_take_gpus(pair, command, mock_driver, tmp_path, gpus, ranks, seen, line):
    env = mock_driver | {"MOCK_GPUS": gpus, "MOCK_LOG": str(tmp_path / "log")}
    wrapper = each_rank_sees(*seen) if seen else ()
    said = pair(*command, env=env, ranks=ranks, wrapper=wrapper).stderr
    assert said.count("device: ") == 1 and f"device: emulated ({line}" in said
    assert (tmp_path / "log").read_text().count("cuInit") == (ranks or 1)
    assert device_of(command[-1]) == "emulated"
    pair(*command[:-1], tmp_path / "one", env=mock_driver)
    assert digests(command[-1]) == digests(tmp_path / "one")


@pytest.mark.parametrize(("first", "second"), [("cpu", "cuda"), ("cuda", "cpu"), ("cpu", "auto")])
def test_devices_are_not_mixed_in_a_dataset(pair, command, mock_driver, first, second):
    out = command[-1]
    pair(*command, "--device", first, env=mock_driver)
    whole, device = digests(out), device_of(out)
    assert "there already" in pair(*command, "--device", second, env=mock_driver).stdout
    shards(out)[1].unlink()
    part = digests(out)
    message = pair.refuses(*command, "--device", second, env=mock_driver)
    assert f"begun on device {device}" in message and digests(out) == part
    pair(*command, "--device", first, env=mock_driver)
    assert digests(out) == whole


def gpu_check(program, logs, env):
    """The status, and each row's result by its name."""
    done = subprocess.run(
        [ROOT / "tests" / "gpu" / "check.sh", program.path.parent, "--tiny"],
        env={**os.environ, **env, "OUT": str(logs)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout == (logs / "table.txt").read_text()
    assert "Nothing ran on a GPU." in done.stdout
    rows = [line for line in done.stdout.splitlines() if line[10:14] in ("CPU:", "GPU:")]
    return done.returncode, {row[10:58].strip(): row[:8].strip() for row in rows}


def stand_in_tools(folder, findings):
    """A compute-sanitizer that runs the program unwatched, and a python3 without PyTorch."""
    scripts = {
        "compute-sanitizer": f"""status=$(({findings} ? $4 : 0)); shift 6; "$@" || exit
echo "========= ERROR SUMMARY: {findings} errors"; exit $status""",
        "python3": "exit 1",
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_gpu_check_never_passes_an_emulated_row(pair, mock_driver, tmp_path):
    env = mock_driver | {"MOCK_GPUS": "90,90"} | stand_in_tools(tmp_path, findings=0)
    status, rows = gpu_check(pair, tmp_path, env)
    assert status == 0, (tmp_path / "table.txt").read_text()
    assert {result for name, result in rows.items() if name[:3] == "CPU"} == {"passed"}
    on_gpu = [result for name, result in rows.items() if name[:3] == "GPU"]
    assert set(on_gpu) == {"emulated", "skipped"} and on_gpu.count("skipped") == 2


def test_gpu_check_goes_on_after_a_failure(pair, mock_driver, tmp_path):
    status, rows = gpu_check(pair, tmp_path, mock_driver | stand_in_tools(tmp_path, findings=3))
    assert status == 1
    assert [name for name, result in rows.items() if result == "FAILED"] == [
        *(f"GPU: {tool} of simulate" for tool in ("memcheck", "racecheck", "initcheck")),
        "GPU: memcheck of train",
    ]
    assert list(rows.values())[-4:] == ["emulated", "emulated", "skipped", "skipped"]


def test_gpu_check_fails_on_a_gpu_that_it_cannot_use(pair, mock_driver, tmp_path):
    env = mock_driver | {"MOCK_GPUS": "61", "GPU_CHECK_SECONDS": "0"}
    status, rows = gpu_check(pair, tmp_path, env)
    assert status == 1 and rows.pop("GPU: the worker can run") == "FAILED"
    assert {(name[:3], result) for name, result in rows.items()} == {
        ("CPU", "FAILED"),
        ("GPU", "skipped"),
    }
