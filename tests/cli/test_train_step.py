"""The benchmark of a training step. Where PyTorch is installed, it is also an outside reference."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[1] / "bench" / "train_step.py"


@pytest.fixture
def benchmark(echofield):
    program = echofield.path.parent / "tests" / "bench_train_step"
    if not program.is_file():
        pytest.skip(f"{program} is not built")

    def run(*options, python_options=()):
        command = [sys.executable, *python_options, SCRIPT, "--program", program, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


def test_without_pytorch_its_side_is_skipped(benchmark):
    result = benchmark("--batch=1", "--size=5", "--steps=1", python_options=["-I", "-S"])
    assert result.returncode == 0, result.stderr
    assert " ms, PyTorch skipped" in result.stdout.splitlines()[-1]


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="PyTorch is absent")
def test_training_follows_pytorch(benchmark):
    result = benchmark("--batch=2", "--size=13", "--steps=10")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "PyTorch skipped" not in result.stdout


def test_a_bad_size_is_refused(benchmark):
    result = benchmark("--size=0")
    assert result.returncode != 0
    assert "--size is 0" in result.stderr
