"""The Python package: rendering from stored echograms."""

import importlib.util
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rooms import PROGRAM

sys.path.insert(0, str(PROGRAM.parent / "python"))
os.environ["PRA_NUM_THREADS"] = "1"

import echofield  # noqa: E402

RATE = 16000


def rendering(folder: Path) -> Iterator[str]:
    changes = {"scene.count": 30, "response.seconds": 1}
    dataset = echofield.simulate("homes", folder / "homes", set=changes)
    rows = np.random.default_rng(1).integers(len(dataset), size=5000)
    start = time.process_time()
    for row in rows:
        dataset[row]
    rate = len(rows) / (time.process_time() - start)
    yield f"| random rows of echograms | {rate:,.0f} a second | | |"
    for workers in (1, 2) if importlib.util.find_spec("torch") else ():
        rate = loader_rate(dataset, workers)
        yield f"| in a DataLoader of {workers} | {rate:,.0f} a second a worker | | |"


def loader_rate(dataset: echofield.Dataset, workers: int) -> float:
    """By the clock, with the workers' start and the batches' way to the parent."""
    loader = importlib.import_module("torch.utils.data").DataLoader
    start = time.perf_counter()
    rows = sum(len(batch.rir) for batch in loader(dataset, 32, shuffle=True, num_workers=workers))
    return rows / workers / (time.perf_counter() - start)
