"""Noise between seeds, and errors against an independent tracer and a measured room."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import octaves
from rooms import APARTMENT, BRAS, DATA, Floats, by_band, points, simulate, table, write_job

Measures = dict[str, Floats]
TIMES = ("T30", "EDT")
FROM_500_HZ = slice(2, None)


@dataclass
class Figure:
    what: str
    name: str
    value: float
    target: float

    def __str__(self) -> str:
        unit = "%" if self.name in TIMES else " dB"
        return f"| {self.what} | {self.name} | {self.value:.2f}{unit} | {self.target:g}{unit} |"


def run_seed(
    job: Path, seed: int, rows: list[int] | slice = slice(None), *settings: str
) -> tuple[Measures, Measures]:
    """The stored parameters, and those measured on the waveforms."""
    out = job.with_suffix("")
    simulate(job, out, f"seed={seed}", *settings)
    with h5py.File(out / "dataset.h5") as file:
        stored = {name: file["parameters"][name.lower()][...][rows] for name in (*TIMES, "C50")}
        waveforms = file["rir"][...][rows, 0].astype(float)
        measured = octaves.measure(waveforms, int(file.attrs["sample_rate"]))
    shutil.rmtree(out)
    return stored, measured


def error(name: str, found: Floats, expected: Floats) -> Floats:
    return 100 * (found / expected - 1) if name in TIMES else found - expected


def noise(folder: Path) -> Iterator[Figure]:
    return noise_of(write_job(folder, APARTMENT, ["S1"]))


def noise_of(job: Path) -> Iterator[Figure]:
    """The deviation over five seeds, as a root mean square over the receivers and the bands."""
    runs = [run_seed(job, seed) for seed in range(1, 6)]
    kinds = {"noise in /parameters": (3, 4, 0.5), "noise on waveforms": (4, 10, 1.2)}
    for kind, (what, targets) in enumerate(kinds.items()):
        for name, target in zip((*TIMES, "C50"), targets, strict=True):
            values = np.array([run[kind][name] for run in runs])
            variance = error(name, values, values.mean(axis=0)).var(axis=0, ddof=1)
            yield Figure(what, name, float(np.sqrt(np.nanmean(variance))), target)


def apartment(folder: Path) -> Iterator[Figure]:
    """Means over each room's receivers, ten seeds and the bands from 500 Hz up. No diffraction."""
    expected = table(APARTMENT / "expected.csv")
    receivers = points(APARTMENT, "receiver")
    names = list(dict.fromkeys(row["receiver"] for row in expected))
    job = write_job(folder, APARTMENT, ["S1"])
    rows = [list(receivers).index(name) for name in names]
    runs = [run_seed(job, seed, rows, "solver.diffraction=false")[1] for seed in range(1, 11)]
    room_of = np.digitize([receivers[name][0] for name in names], [4, 9])
    for room, label in enumerate(("source's room", "middle room", "farthest room")):
        for name, target in {"T30": 2, "EDT": 3, "C50": 0.7, "level": 0.2}.items():
            wanted = np.array([by_band(row) for row in expected if row["parameter"] == name])
            found = np.mean([run[name] for run in runs], axis=0)
            errors = error(name, found, wanted)[room_of == room, FROM_500_HZ]
            yield Figure(f"apartment, {label}", name, float(errors.mean()), target)


def seminar_room(folder: Path) -> Iterator[Figure]:
    """Means of the ten pairs; absolute errors averaged from 500 Hz to 4 kHz."""
    means = {
        r["parameter"]: by_band(r) for r in table(BRAS / "measured.csv") if r["source"] == "mean"
    }
    run = run_seed(write_job(folder, BRAS), 1)
    for what, found in zip(("/parameters", "waveforms"), run, strict=True):
        for name, target in {"T30": 8, "EDT": 8, "C50": 0.7}.items():
            errors = error(name, found[name].mean(axis=0), np.array(means[name]))[FROM_500_HZ]
            yield Figure(f"BRAS CR2, {what}", name, float(np.abs(errors).mean()), target)


def fitted_room(folder: Path, seeds: int = 5) -> Iterator[Figure]:
    """The authors' unfitted materials, fitted to LS1-MP1. At each other pair, the mean over seeds;
    then absolute errors from 500 Hz up, over all nine pairs and at the worst."""
    sources, receivers = points(BRAS, "source"), points(BRAS, "receiver")
    pairs = [(source, receiver) for source in sources for receiver in receivers][1:]
    measured = {
        (r["source"], r["receiver"], r["parameter"]): by_band(r)
        for r in table(BRAS / "measured.csv")
    }
    fit = (
        f"scene.materials={BRAS / 'materials_initial.csv'}",
        f"fit.rir={DATA / 'rirs' / 'bras_cr2_LS1_MP1.wav'}",
        f"fit.source={sources['LS1']}",
        f"fit.receiver={receivers['MP1']}",
    )
    job = write_job(folder, BRAS)
    runs = [run_seed(job, seed, slice(1, None), *fit) for seed in range(1, seeds + 1)]
    for kind, what in enumerate(("/parameters", "waveforms")):
        for name, target in {"T30": 4, "EDT": 5.5, "C50": 1}.items():
            found = np.mean([run[kind][name] for run in runs], axis=0)
            wanted = np.array([measured[*pair, name] for pair in pairs])
            errors = np.abs(error(name, found, wanted))[:, FROM_500_HZ].mean(axis=1)
            yield Figure(f"BRAS CR2 fitted, {what}", name, float(errors.mean()), target)
            yield Figure(f"BRAS CR2 fitted, {what}, worst pair", name, float(errors.max()), target)
