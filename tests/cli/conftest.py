"""Fixtures that run the built program, alone or on several ranks."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest
from processes import Gate
from small_jobs import apartments

ROOT = Path(__file__).resolve().parents[2]
BAD_INPUT = 2
# Open MPI and MPICH both take these words, and only Open MPI needs leave to run as root, or to
# start more ranks than there are cores.
LAUNCHER = ["mpiexec", "--bind-to", "none"]
ANY_RANKS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
sys.path.insert(0, str(ROOT / "build" / "python"))


class Program:
    """Runs echofield: `echofield("info", folder, ranks=2).stdout`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def start(
        self,
        *arguments: object,
        ranks: int | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        wrapper: Sequence[object] = (),
    ) -> subprocess.Popen[str]:
        """With `ranks` it runs under mpirun. `wrapper` stands before the program on every rank."""
        command = [*([*LAUNCHER, "-n", ranks] if ranks else []), *wrapper, self.path, *arguments]
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd,
            env={**os.environ, **ANY_RANKS, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def __call__(
        self,
        *arguments: object,
        ranks: int | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        wrapper: Sequence[object] = (),
        check: bool = True,
        timeout: float = 600,
    ) -> subprocess.CompletedProcess[str]:
        """Waits for the end. With `check`, any status but 0 fails the test."""
        with self.start(*arguments, ranks=ranks, cwd=cwd, env=env, wrapper=wrapper) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGTERM)
                raise
        if check:
            assert process.returncode == 0, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def refuses(self, *arguments: object, **how: Any) -> str:
        """Expects the status of bad input and one message, and returns standard error."""
        result = self(*arguments, **how, check=False, timeout=120)
        assert result.returncode == BAD_INPUT, result.stderr
        assert result.stderr.count("echofield: ") == 1, result.stderr
        return result.stderr


@pytest.fixture(scope="session")
def echofield() -> Program:
    """build/echofield, or the program that the variable ECHOFIELD names."""
    path = Path(os.environ.get("ECHOFIELD", ROOT / "build" / "echofield")).resolve()
    assert path.is_file(), f"{path} is not built"
    return Program(path)


@pytest.fixture
def mock_driver(echofield: Program, monkeypatch: pytest.MonkeyPatch) -> dict[str, str]:
    """The environment in which programs find tests/gpu/mock_driver.cpp, with one GPU."""
    folder = echofield.path.parent / "tests" / "gpu" / "mock"
    assert (folder / "libcuda.so.1").is_file(), f"{folder} is not built"
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    others = os.environ.get("LD_LIBRARY_PATH")
    return {"LD_LIBRARY_PATH": f"{folder}:{others}" if others else str(folder)}


@pytest.fixture
def gate(echofield, tmp_path_factory):
    library = echofield.path.parent / "tests" / "libgate.so"
    assert library.is_file(), f"{library} is not built"
    made = Gate(library, tmp_path_factory.mktemp("gate") / "closed")
    yield made
    made.open()


@pytest.fixture
def small_disk(tmp_path):
    """Mounts a disk of a size such as "8m", or gives that disk another size."""
    disk = tmp_path / "disk"
    disk.mkdir()

    def mount(size):
        options = f"remount,size={size}" if disk.is_mount() else f"size={size}"
        if subprocess.run(["mount", "-t", "tmpfs", "-o", options, "small", disk]).returncode != 0:
            pytest.skip("a small disk cannot be mounted here")
        return disk

    yield mount
    if disk.is_mount():
        subprocess.run(["umount", disk], check=True)


@pytest.fixture
def no_driver() -> None:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return
    pytest.skip("this machine has an NVIDIA driver")


@pytest.fixture(scope="session")
def data() -> Path:
    """The outside data: ../shared/data, or the folder that ECHOFIELD_DATA names."""
    path = Path(os.environ.get("ECHOFIELD_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not path.is_dir():
        pytest.skip(f"{path} is absent")
    return path


@pytest.fixture(scope="session")
def dataset(echofield, tmp_path_factory):
    """Ten geometries, each with two sets of materials."""
    folder = tmp_path_factory.mktemp("heatmaps") / "data"
    return apartments(echofield, folder, "scene.count=20", "scene.geometries=10")


@pytest.fixture(scope="session")
def model(echofield, dataset):
    path = dataset.parent / "model.h5"
    echofield("train", "heatmap", dataset, "-o", path, "--steps", 200, "--batch", 4)
    return path
