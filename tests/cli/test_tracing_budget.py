"""Simulation on the emulated GPU: how often the host launches, waits and allocates."""

import os

import h5py
from conftest import Program
from small_jobs import settings
from test_worker import named_build

BATCH = 8


def counts_of(folder, scenes):
    """Totals by kind, and the number of traces."""
    build, table, out = named_build("ECHOFIELD_EMULATED"), folder / "counts", folder / "out"
    changes = (f"scene.count={scenes}", "solver.rays=1000", "positions.grid.spacing_m=1")
    env = {
        "KOKKOS_PROFILE_LIBRARY": os.fspath(build / "libgpu_counter.so"),
        "ECHOFIELD_COUNTS": os.fspath(table),
        "ECHOFIELD_GPU_TRACES": str(BATCH),
    }
    Program(build / "echofield")("simulate", "mras", "-o", out, *settings(*changes), env=env)
    rows = [line.split() for line in table.read_text().splitlines()]
    with h5py.File(out / "dataset.h5") as data:
        traces = len(data["traces/rays"])
    return {row[0]: int(row[1]) for row in rows if row[-1] == "total"}, traces


def test_the_host_works_by_the_batch_and_not_by_the_epoch(tmp_path):
    scenes = 10
    counts, traces = counts_of(tmp_path, scenes)
    batches = traces / BATCH + 2
    assert counts["round_trip"] <= 5 * batches
    assert counts["launch"] <= 16 * batches
    # Scenes bring arrays of their own, but traces take over those of earlier ones.
    assert counts["allocation"] <= 2 * scenes + 60 * 2 * BATCH
