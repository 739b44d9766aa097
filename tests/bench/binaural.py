"""CPU time of a binaural response, beside pyroomacoustics; and the cost of the `vast` recipe."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from rooms import simulate

KEMAR = "/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa"
SIZE, HEAD = [9.0, 6.0, 3.5], [3.5, 3.0, 1.7]
RATE, SECONDS, SCATTERING = 16000, 0.5, 0.3
REPEATS = 5
ROOMS = {
    "hard walls": ("carpet_thin", "ceiling_perforated_gypsum_board", "hard_surface"),
    "hard walls, floor and ceiling": ("hard_surface",) * 3,
}


def sources() -> list[list[float]]:
    places = np.random.default_rng(1).uniform(0.2, np.array(SIZE) - 0.2, (720, 3))
    return [[round(float(x), 3) for x in place] for place in places]


def write_job(folder: Path, names: tuple[str, ...]) -> Path:
    materials = [
        f"{surface} = {{ absorption = '{name}', scattering = {SCATTERING} }}\n"
        for surface, name in zip(("floor", "ceiling", "walls"), names, strict=True)
    ]
    job = folder / "binaural.toml"
    job.write_text(
        f"[scene]\nshoebox = {SIZE}\n[materials]\n{''.join(materials)}"
        f"[positions]\nsources = {sources()}\nreceivers = [{HEAD}]\n[air]\nabsorption = false\n"
        f"[response]\nformat = 'binaural'\nsample_rate = {RATE}\nseconds = {SECONDS}\n"
    )
    return job


def beside_the_peer(folder: Path) -> Iterator[str]:
    for room, names in ROOMS.items():
        job, out = write_job(folder, names), folder / "binaural"
        times = []
        for _ in range(REPEATS):
            times.append(simulate(job, out) / len(sources()))
            shutil.rmtree(out)
        ours = statistics.median(times)
        command = [sys.executable, str(Path(__file__).with_name("peer_binaural.py")), room]
        peer = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        yield f"| {room} | {1000 * ours:.3f} ms | {peer:.3f} s | {peer / ours:,.0f} |"


def vast(folder: Path) -> Iterator[str]:
    for store in ("echograms", "waveforms"):
        out, start = folder / "vast", time.monotonic()
        cpu_s = simulate("vast", out, f"response.store={store}")
        wall_s = time.monotonic() - start
        with h5py.File(out / "dataset.h5") as file:
            responses = len(file["scene"])
        size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
        shutil.rmtree(out)
        yield f"| {store} | {responses:,} | {wall_s:.0f} s | {cpu_s:.0f} s | {size / 1e9:.2f} GB |"
