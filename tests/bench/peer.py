"""The apartment in pyroomacoustics, on one thread: `peer.py ORDER` prints CPU seconds a response.

Only its simulation is timed: not its start, and it writes nothing.
"""

import os
import sys
import time

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PRA_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np  # noqa: E402
import pyroomacoustics as pra  # noqa: E402
from rooms import APARTMENT, SAMPLE_RATE, by_band, points, table  # noqa: E402

RECEIVERS = 8  # it crashes on all 327


def walls() -> list[pra.Wall]:
    materials = {(r["material"], r["kind"]): by_band(r) for r in table(APARTMENT / "materials.csv")}
    vertices, found, material = [], [], ""
    for word, *rest in map(str.split, (APARTMENT / "room.obj").read_text().splitlines()):
        if word == "v":
            vertices.append([float(x) for x in rest])
        elif word == "usemtl":
            material = rest[0]
        elif word == "f":
            # The file's normals point into the room, and the peer wants them out.
            corners = np.array([vertices[int(index) - 1] for index in reversed(rest)]).T
            coefficients = [materials[material, kind] for kind in ("absorption", "scattering")]
            found.append(pra.wall_factory(corners, *coefficients))
    return found


def seconds_a_response(order: int) -> float:
    start = time.process_time()
    room = pra.Room(walls(), fs=SAMPLE_RATE, max_order=3, air_absorption=False, ray_tracing=True)
    room.set_ray_tracing(n_rays=10_000, time_thres=1.0)
    room.add_source(points(APARTMENT, "source")["S1"])
    receivers = list(points(APARTMENT, "receiver").values())
    harmonics = [
        pra.directivities.RealSphericalHarmonicsDirectivity(m, n) if order > 0 else None
        for n in range(order + 1)
        for m in range(-n, n + 1)
    ]
    for index in np.linspace(0, len(receivers) - 1, RECEIVERS).astype(int):
        for harmonic in harmonics:
            room.add_microphone(receivers[index], directivity=harmonic)
    room.compute_rir()
    if not all(np.abs(rir[0]).max() > 0 for rir in room.rir):
        raise RuntimeError("the peer gave a silent response")
    return (time.process_time() - start) / RECEIVERS


if __name__ == "__main__":
    print(seconds_a_response(int(sys.argv[1])))
