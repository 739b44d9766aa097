"""The hand-over, with a mock driver, to the emulated build or to a real CUDA worker."""

import os
import re
import shutil
import signal
import subprocess
import tarfile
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
    shutil.copy(emulated / "libgpu_counter.so", folder)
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
    listed = either("devices", env=env).stdout.splitlines()[2:]  # after the cores and the solver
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


def test_the_counter_counts_what_a_gpu_would_do(pair, command, mock_driver, tmp_path):
    table = tmp_path / "counts"
    counter = pair.path.with_name("libgpu_counter.so")
    env = mock_driver | {"KOKKOS_PROFILE_LIBRARY": str(counter), "ECHOFIELD_COUNTS": str(table)}
    pair(*command, "--device", "cuda", env=env)
    heading, *rows = (line.split(None, 4) for line in table.read_text().splitlines())
    assert heading == ["kind", "count", "seconds", "bytes", "label"]
    for kind in ("launch", "round_trip", "transfer_wait", "allocation"):
        counts = {row[4]: int(row[1]) for row in rows if row[0] == kind}
        assert counts.pop("total") == sum(counts.values()) > 0
    labels = {(row[0], row[4]): row for row in rows}
    assert float(labels["launch", "total"][2]) > 0
    assert ("round_trip", "download") in labels
    assert int(labels["allocation", "sim::echograms"][3]) > 0


GPU = ROOT / "tests" / "gpu"
PLAN = [line.split() for line in (GPU / "plan.txt").read_text().splitlines() if line[0] != "#"]
USUAL = {name: int(seconds) for name, _, seconds, *_ in PLAN if "*" not in seconds}


@pytest.fixture(scope="module")
def references(pair):
    folder = pair.path.with_name("references")
    subprocess.run([GPU / "references.sh", pair.path.parent, folder], check=True)
    return folder


@pytest.fixture
def gpu_check(pair, references, mock_driver, tmp_path):
    """Starts the check, with limits that a busy machine cannot reach."""

    def start(*words, **env):
        usual = {"OUT": str(tmp_path / "out"), "GPU_CHECK_SECONDS": "20000"}
        return subprocess.Popen(
            [GPU / "check.sh", pair.path.parent, references, "--tiny", *words],
            env=os.environ
            | mock_driver
            | usual
            | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
            | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    stand_in(tmp_path / "python3", "exit 1")  # has no PyTorch
    return start


def stand_in(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def sanitizer(folder, findings):
    """It runs the program unwatched."""
    script = f"""status=$(({findings} ? $4 : 0)); shift 6; "$@" || exit
echo "========= ERROR SUMMARY: {findings} errors"; exit $status"""
    stand_in(folder / "compute-sanitizer", script)


def outcome(process):
    """The status, each row's result by its step, and the whole table."""
    table = process.communicate()[0]
    assert "Nothing ran on a GPU." in table
    rows = re.findall(r"^(passed|emulated|skipped|SLOW|FAILED) +(\w+) ", table, re.MULTILINE)
    return process.returncode, {step: result for result, step in rows}, table


def test_the_steps_of_gpu_check_fit_a_ten_minute_slot():
    assert sum(USUAL.values()) <= 550
    groups = list(dict.fromkeys(group for _, group, *_ in PLAN))
    assert groups[:2] == ["smoke", "sanitize"]
    for group in groups:
        defined = re.findall(r"^step_(\w+)\(", (GPU / "steps" / f"{group}.sh").read_text(), re.M)
        assert sorted(defined) == sorted(row[0] for row in PLAN if row[1] == group)


def test_references_are_made_once(pair, references):
    made = (references / "made-by").stat().st_mtime_ns
    subprocess.run([GPU / "references.sh", pair.path.parent, references], check=True)
    assert (references / "made-by").stat().st_mtime_ns == made


def test_gpu_check_never_passes_an_emulated_row(gpu_check, tmp_path):
    sanitizer(tmp_path, findings=0)
    status, rows, table = outcome(gpu_check(MOCK_GPUS="90,90"))
    assert status == 0, table
    assert list(rows) == list(USUAL)
    others = {step: result for step, result in rows.items() if result != "emulated"}
    assert others == {"tf32": "skipped", "pytorch": "skipped"}
    assert len(re.findall(r"^ +\d+  ECHOFIELD_GPU_TEAM=", table, re.MULTILINE)) == 6
    assert re.search(r"%  sim::", table) and re.search(r"%  learn::", table)
    out = tmp_path / "out"
    assert sorted(path.name for path in out.iterdir()) == ["gpu-check.tar.gz", "gpu-check.txt"]
    assert (out / "gpu-check.txt").read_text() == table
    with tarfile.open(out / "gpu-check.tar.gz") as archive:
        assert {f"gpu-check/{step}.log" for step in rows} < set(archive.getnames())


def test_gpu_check_runs_the_chosen_steps_and_goes_on_after_a_failure(gpu_check, tmp_path):
    sanitizer(tmp_path, findings=3)
    status, rows, _ = outcome(gpu_check("whole", "train_ranks", "sanitize"))
    assert status == 1
    assert list(rows.items()) == [
        *((step, "FAILED") for step in ("memcheck", "racecheck", "initcheck", "memcheck_train")),
        ("train_ranks", "emulated"),
        ("whole", "emulated"),
    ]


def test_gpu_check_refuses_an_unknown_step(gpu_check, tmp_path):
    process = gpu_check("memchek")
    assert "no step or group memchek" in process.communicate()[1] and process.returncode == 2
    assert not (tmp_path / "out").exists()


def test_gpu_check_stops_a_step_that_hangs(gpu_check, tmp_path):
    stand_in(tmp_path / "compute-sanitizer", "sleep 1000")
    status, rows, table = outcome(gpu_check("memcheck", GPU_CHECK_SECONDS="40"))
    assert status == 1 and rows == {"memcheck": "FAILED"} and "stopped after 3 s" in table


def test_an_interrupted_gpu_check_returns_what_it_has(gpu_check, tmp_path):
    os.mkfifo(tmp_path / "started")
    stand_in(tmp_path / "compute-sanitizer", f"echo >{tmp_path}/started; sleep 1000")
    process = gpu_check("simulate", "memcheck", "rooms")
    (tmp_path / "started").read_text()
    process.send_signal(signal.SIGTERM)
    status, rows, _ = outcome(process)
    assert status == 130 and rows == {"simulate": "emulated", "memcheck": "FAILED"}
    assert (tmp_path / "out" / "gpu-check.tar.gz").exists()


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ('{"neural": {"azimuth_deg": {"outliers": 0.29}}}', 0),
        ('{"neural": {"azimuth_deg": {"outliers": 0.31}}}', 1),
        ('{"neural": {"azimuth_deg": {"outliers": null}}}', 2),
        ('{"tdoa": {"azimuth_deg": {"outliers": 0.0}}}', 2),
    ],
)
def test_a_localizer_must_have_a_good_row(echofield, tmp_path, report, status):
    (tmp_path / "report").write_text(report)
    compare = Program(echofield.path.with_name("gpu_compare"))
    assert compare("localizer", tmp_path / "report", check=False).returncode == status


def test_gpu_check_fails_on_a_gpu_that_it_cannot_use(gpu_check):
    status, rows, _ = outcome(gpu_check(MOCK_GPUS="61"))
    assert status == 1 and rows.pop("worker") == "FAILED"
    assert rows == dict.fromkeys(USUAL, "skipped")


def test_gpu_check_does_not_pass_without_a_gpu(gpu_check):
    status, rows, _ = outcome(gpu_check(MOCK_GPUS=""))
    assert status == 77 and rows == dict.fromkeys(USUAL, "skipped")
