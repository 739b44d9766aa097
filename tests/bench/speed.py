"""CPU time a response, beside pyroomacoustics; and the size and cost of the `mras` recipe."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import h5py
from rooms import APARTMENT, points, simulate, write_job

REPEATS = 5
FORMATS = {
    "mono": (0, ()),
    "second order": (2, ("response.format=ambisonic", "response.order=2")),
}


def beside_the_peer(folder: Path) -> Iterator[str]:
    job, out = write_job(folder, APARTMENT), folder / "speed"
    responses = len(points(APARTMENT, "source")) * len(points(APARTMENT, "receiver"))
    for name, (order, settings) in FORMATS.items():
        times = []
        for _ in range(REPEATS):
            times.append(simulate(job, out, *settings) / responses)
            shutil.rmtree(out)
        ours = statistics.median(times)
        command = [sys.executable, str(Path(__file__).with_name("peer.py")), str(order)]
        peer = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        yield f"| {name} | {1000 * ours:.3f} ms | {peer:.3f} s | {peer / ours:,.0f} |"


def mras_sample(folder: Path, scenes: int = 20) -> Iterator[str]:
    out = folder / "mras"
    seconds = simulate("mras", out, f"scene.count={scenes}", f"scene.geometries={scenes}")
    with h5py.File(out / "dataset.h5") as file:
        responses = len(file["scene"])
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    each_ms = 1000 * seconds / responses
    yield f"| {scenes} | {responses:,} | {each_ms:.2f} ms | {size / responses:,.0f} |"
