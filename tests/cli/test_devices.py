"""--device, where no worker can run: without one, without a driver, or with a broken one."""

import json
import os
import shutil

import pytest
from conftest import BAD_INPUT, Program
from small_jobs import box_job, digests


@pytest.fixture
def job(tmp_path):
    return box_job(tmp_path, 5, 2)


@pytest.fixture
def beside(echofield, tmp_path):
    """Gives a copy of the program, with a shell script as its worker."""

    def make(script):
        folder = tmp_path / "bin"
        folder.mkdir()
        shutil.copy(echofield.path, folder / "echofield")
        if script is not None:
            (folder / "echofield-cuda").write_text(f"#!/bin/sh\n{script}\n")
            (folder / "echofield-cuda").chmod(0o755)
        return Program(folder / "echofield")

    return make


def answer(version):
    """A worker that finds a GPU, and then prints its arguments and its process."""
    return f"""if [ "$1" = --survey-gpus ]; then
  printf 'a warning\\nversion {version}\\ngpu 0{" 7" * 16} Card\\nend\\n'
else
  printf '%s\\n' "$$" "$@"; cat; exit 5
fi"""


@pytest.fixture
def version(echofield):
    return echofield("--version").stdout.split()[1]


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_build_without_cuda_refuses_it(beside, job, tmp_path, ranks):
    out = tmp_path / "out"
    message = beside(None).refuses("simulate", job, "-o", out, "--device", "cuda", ranks=ranks)
    assert "this build has no CUDA; make one from source with `./run build cuda`" in message
    assert not out.exists()


@pytest.mark.parametrize("ranks", [None, 2])
def test_auto_says_once_what_it_chose(beside, job, tmp_path, ranks):
    program = beside(None)
    said = program("simulate", job, "-o", tmp_path / "auto", ranks=ranks).stderr
    assert said.count("device: cpu (this build has no CUDA)\n") == 1
    told = program("simulate", job, "-o", tmp_path / "cpu", "--device", "cpu", ranks=ranks).stderr
    assert "device" not in told
    assert digests(tmp_path / "auto") == digests(tmp_path / "cpu")


def test_a_login_node_never_starts_the_worker(beside, job, tmp_path, no_driver):
    program = beside(f"touch {json.dumps(str(tmp_path / 'started'))}")
    message = program.refuses("simulate", job, "-o", tmp_path / "out", "--device", "cuda")
    assert message == (
        "echofield: --device cuda: this machine has no NVIDIA driver; "
        "run on a GPU node, or use --device cpu\n"
    )
    said = program("simulate", job, "-o", tmp_path / "out").stderr
    assert "device: cpu (this machine has no NVIDIA driver)" in said
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('echo "$0: libcudnn.so.9: not found" >&2; exit 127', "start: libcudnn.so.9: not found"),
        ("kill -ILL $$", "cannot start: Illegal instruction"),
        ("exit 0", "it gave no answer"),
        (answer("0.0.1"), "echofield-cuda is version 0.0.1"),
    ],
    ids=["library", "crash", "silent", "stale"],
)
def test_a_broken_worker_is_explained(beside, job, tmp_path, mock_driver, script, cause):
    program, command = beside(script), ("simulate", job, "-o", tmp_path / "out")
    message = program.refuses(*command, "--device", "cuda", env=mock_driver)
    assert cause in message and message.count("\n") == 1
    assert not (tmp_path / "out").exists()
    said = program(*command, env=mock_driver).stderr
    assert "device: cpu, passing over the GPU: " in said and cause in said
    assert "cuda unusable: " in program("devices", env=mock_driver).stdout


def test_the_worker_takes_over_the_process_its_words_and_its_input(beside, mock_driver, version):
    words = ["simulate", "/dev/stdin", "-o", "a b", "--set", "seed=$2"]
    piped = ["bash", "-c", 'exec "$@" < <(echo job)', "bash"]
    with beside(answer(version)).start(*words, env=mock_driver, wrapper=piped) as process:
        assert process.communicate()[0].splitlines() == [str(process.pid), *words, "job"]
    assert process.returncode == 5


def test_a_link_to_the_program_finds_the_worker(beside, tmp_path, mock_driver, version):
    os.symlink(beside(answer(version)).path, tmp_path / "link")
    assert "cuda 0: Card" in Program(tmp_path / "link")("devices", env=mock_driver).stdout


def test_little_work_does_not_start_the_worker(beside, tmp_path, mock_driver):
    program = beside(f"touch {json.dumps(str(tmp_path / 'started'))}")
    said = program("simulate", box_job(tmp_path, 2, 3), "-o", tmp_path / "out", env=mock_driver)
    assert "device: cpu (too little work" in said.stderr
    for words in (["evaluate", "absent.h5", tmp_path], ["simulate", "absent.toml", "-o", "x"]):
        assert program(*words, env=mock_driver, cwd=tmp_path, check=False).returncode == BAD_INPUT
    assert not (tmp_path / "started").exists()
