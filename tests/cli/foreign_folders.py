"""Small folders in the layouts of MRAS and SoundSpaces, with made-up responses."""

import struct
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

Point = tuple[float, float, float]
RATE = 16000
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
# Numbers need not be a line's, nor in order. Each point is off the edges of all pixels.
SOURCES = {7: (0.77, 0.71, 1.5), 2: (2.9, 2.2, 1.5), 11: (3.1, 0.8, 1.5)}
RECEIVERS = {
    0: (1.36, 1.06, 1.5),
    3: (1.96, 1.12, 1.5),
    10: (1.42, 1.66, 1.5),
    5: (2.26, 1.72, 1.5),
}


def corners(size: Point, low: Point = (0, 0, 0)) -> list[Point]:
    spans = [(start, start + length) for start, length in zip(low, size, strict=True)]
    return [(x, y, z) for x in spans[0] for y in spans[1] for z in spans[2]]


def response(decay_s: float, seed: int, channels: int = 1) -> NDArray[np.float32]:
    random = np.random.default_rng(seed)
    time_s = np.arange(int(2 * decay_s * RATE))[:, None] / RATE
    samples = random.normal(size=(time_s.size, channels)) * 10 ** (-3 * time_s / decay_s)
    samples[0] = random.uniform(10, 25)
    return np.asarray(np.pad(samples / 30, ((40 + 37 * seed % 400, 0), (0, 0))), dtype=np.float32)


def write_sound(path: Path, samples: NDArray[np.float32], rate: int = RATE) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, subtype="FLOAT")
    return path


def mras_file(scene: Path, source: int, receiver: int) -> Path:
    return scene / "outputs" / f"ir_T#0_L#{receiver}_S#{source}.wav"


def write_mras_scene(
    scene: Path,
    size: Point = (3.6, 3.0, 2.7),
    decay_s: float = 0.4,
    sources: dict[int, Point] = SOURCES,
    receivers: dict[int, Point] = RECEIVERS,
) -> Path:
    scene.mkdir(parents=True)
    lines = [f"v {x} {y} {z}" for x, y, z in corners(size)]
    lines += ["f " + " ".join(str(corner + 1) for corner in quad) for quad in QUADS]
    (scene / "combined.obj").write_text("\n".join(lines) + "\n")
    for file, word, points in (
        ("sources", "sources", sources),
        ("listeners", "listener", receivers),
    ):
        rows = [f"{i} {word}_{n} {x} {y} {z}\n" for i, (n, (x, y, z)) in enumerate(points.items())]
        (scene / f"{file}.txt").write_text("".join(rows))
    for source in sources:
        for receiver in receivers:
            seed = int(1000 * decay_s) + 100 * source + receiver
            longer = 1 + 0.02 * source + 0.03 * (receiver % 11)
            write_sound(mras_file(scene, source, receiver), response(decay_s * longer, seed))
    return scene


def write_ply(path: Path, vertices: list[Point], form: str = "binary_little_endian") -> Path:
    """Quads, and vertices with normals and colours, as Replica has."""
    header = ["ply", f"format {form} 1.0", "comment made up", f"element vertex {len(vertices)}"]
    header += [f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")]
    header += [f"property uchar {name}" for name in ("red", "green", "blue")]
    header += [f"element face {len(QUADS)}", "property list uint8 int vertex_indices", "end_header"]
    rows: list[tuple[str, tuple[float, ...]]]
    rows = [("6f3B", (*vertex, 0, 0, 1, 10, 13, 200)) for vertex in vertices]
    rows += [("B4i", (4, *quad)) for quad in QUADS]
    if form == "ascii":
        body = "".join(" ".join(map(str, values)) + "\n" for _, values in rows).encode()
    else:
        order = "<" if "little" in form else ">"
        body = b"".join(struct.pack(order + layout, *values) for layout, values in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("\n".join(header).encode() + b"\n" + body)
    return path
