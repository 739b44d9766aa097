"""The Python package: one new room beside pyroomacoustics, and rendering from stored echograms."""

import importlib.util
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from rooms import PROGRAM, Floats

sys.path.insert(0, str(PROGRAM.parent / "python"))
os.environ["PRA_NUM_THREADS"] = "1"

import echofield  # noqa: E402

RATE, ROOMS, ABSORPTION, SCATTERING = 16000, 15, 0.22, 0.2
Room = tuple[Floats, Floats, Floats]


def new_rooms() -> Iterator[Room]:
    """Sizes, sources and microphones. T30 is about half a second."""
    random = np.random.default_rng(1)
    for _ in range(ROOMS):
        size = np.array([6, 5, 3]) * random.uniform(0.9, 1.1, 3)
        yield size, size * random.uniform(0.1, 0.4, 3), size * random.uniform(0.6, 0.9, 3)


def ours(room: Room) -> int:
    size, source, microphone = room
    job = {
        "scene": {"shoebox": size},
        "materials": {"default": {"absorption": ABSORPTION, "scattering": SCATTERING}},
        "positions": {"sources": [source], "receivers": [microphone]},
        "response": {"sample_rate": RATE},
    }
    return int(echofield.simulate(job)[0].rir.shape[1])


def peers(room: Room, order: int | None = None, rays: int | None = None) -> int:
    """Without an order, its hybrid method; without rays, with as many as it chooses."""
    import pyroomacoustics as pra

    size, source, microphone = room
    box = pra.ShoeBox(
        size,
        fs=RATE,
        materials=pra.Material(ABSORPTION, SCATTERING if order is None else 0.0),
        max_order=order or 3,
        ray_tracing=order is None,
        air_absorption=True,
    )
    if rays:
        box.set_ray_tracing(n_rays=rays)
    box.add_source(source).add_microphone(microphone).compute_rir()
    return len(box.rir[0][0])


def median_ms(simulate: Callable[[Room], int]) -> float:
    times = []
    for room in new_rooms():
        start = time.process_time()
        simulate(room)
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times)


def one_room(_: Path) -> Iterator[str]:
    room = next(new_rooms())
    order = next(order for order in range(5, 200) if peers(room, order) >= ours(room))
    own = median_ms(ours)
    ways = {
        "hybrid, its default rays": partial(peers),
        "hybrid, 10,000 rays": partial(peers, rays=10_000),
        f"image sources to order {order}": partial(peers, order=order),
    }
    for name, way in ways.items():
        peer = median_ms(way)
        yield f"| one new room; {name} | {own:.1f} ms | {peer:.1f} ms | {peer / own:.1f} |"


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
