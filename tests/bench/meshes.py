"""The apartment in every format and in a million triangles; and ray queries beside Embree."""

import math
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from accuracy import TIMES, Measures, error
from mesh_files import WRITERS, Soup
from rooms import APARTMENT, DATA, PROGRAM, simulate, write_job

NAMES = (*TIMES, "C50")
OTHER_SEEDS = range(1, 6)
COLUMNS = "mesh | T30 | EDT | C50 | CPU time, over the plain mesh's"


@dataclass
class Run:
    parameters: Measures
    seconds: float

    @staticmethod
    def of(job: Path, *settings: str, repeats: int = 1) -> "Run":
        out, seconds = job.with_suffix(""), math.inf
        for _ in range(repeats):
            seconds = min(seconds, simulate(job, out, *settings))
            with h5py.File(out / "dataset.h5") as file:
                parameters = {name: file["parameters"][name.lower()][...] for name in NAMES}
            shutil.rmtree(out)
        return Run(parameters, seconds)


@dataclass
class Difference:
    """Root mean squares over the responses and bands, from the plain mesh with another seed."""

    what: str
    values: list[float]
    time_ratio: float

    @staticmethod
    def of(what: str, run: Run, *plain: Run) -> "Difference":
        """One pair of seeds says little about the spread, so there may be several plain runs."""
        errors = [
            np.array([error(name, run.parameters[name], each.parameters[name]) for each in plain])
            for name in NAMES
        ]
        values = [float(np.sqrt(np.nanmean(each**2))) for each in errors]
        return Difference(what, values, run.seconds / plain[0].seconds)

    def __str__(self) -> str:
        t30, edt, c50 = self.values
        return f"| {self.what} | {t30:.2f}% | {edt:.2f}% | {c50:.2f} dB | {self.time_ratio:.2f} |"


def exports(folder: Path, sources: tuple[str, ...] = ()) -> Iterator[Difference]:
    """First the spread between seeds. PLY has no materials, so it is compared with one for all."""
    job, soup = write_job(folder, APARTMENT, sources), Soup.read(APARTMENT / "room.obj")
    plain = [Run.of(job, f"seed={seed}") for seed in OTHER_SEEDS]
    yield Difference.of("plain", Run.of(job), *plain)
    uniform = folder / "uniform.csv"
    uniform.write_text("material,125,250,500,1000,2000,4000\ndefault" + 6 * ",0.12" + "\n")
    for extension, write in WRITERS.items():
        mesh = folder / f"rough.{extension}"
        write(mesh, soup.roughened(1))
        table = [f"scene.materials={uniform}"] if extension == "ply" else []
        if table:
            other = [Run.of(job, f"seed={seed}", *table) for seed in OTHER_SEEDS]
            yield Difference.of("plain, one material", Run.of(job, *table), *other)
        run = Run.of(job, f"scene.mesh={mesh}", *table)
        yield Difference.of(extension, run, *(other if table else plain))


def million(folder: Path) -> Iterator[Difference]:
    job, soup = write_job(folder, APARTMENT), Soup.read(APARTMENT / "room.obj")
    fine = soup.cut(math.ceil(math.sqrt(1e6 / len(soup.all()))))
    WRITERS["obj"](folder / "fine.obj", fine)
    run = Run.of(job, f"scene.mesh={folder / 'fine.obj'}", repeats=3)
    yield Difference.of(f"{len(fine.all()):,} triangles", run, Run.of(job, "seed=1", repeats=3))


def beside_embree(_: Path) -> Iterator[str]:
    command = [PROGRAM.parent / "tests" / "bench_traversal", DATA / "meshes" / "phone_scan.obj"]
    yield subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
