"""A binaural shoebox in pyroomacoustics, on one thread: prints CPU seconds a response.

Only its simulation is timed: not its start or the reading of the head, and it writes nothing.
"""

import os
import sys
import time

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PRA_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np  # noqa: E402
import pyroomacoustics as pra  # noqa: E402
from binaural import HEAD, KEMAR, RATE, ROOMS, SCATTERING, SECONDS, SIZE, sources  # noqa: E402

SOURCES = 12  # each costs it the same


def seconds_a_response(floor: str, ceiling: str, walls: str) -> float:
    head = pra.directivities.MeasuredDirectivityFile(path=KEMAR, fs=RATE)
    ahead = pra.directivities.Rotation3D([0.0], "z")
    ears = [head.get_mic_directivity(ear, orientation=ahead) for ear in (0, 1)]
    names = dict.fromkeys(("east", "west", "north", "south"), walls)
    names |= {"floor": floor, "ceiling": ceiling}
    materials = {side: pra.Material(name, SCATTERING) for side, name in names.items()}
    start = time.process_time()
    room = pra.ShoeBox(SIZE, fs=RATE, materials=materials, max_order=3, ray_tracing=True)
    room.set_ray_tracing(n_rays=10_000, time_thres=SECONDS)
    for source in sources()[:: len(sources()) // SOURCES]:
        room.add_source(source)
    for ear in ears:
        room.add_microphone(HEAD, directivity=ear)
    room.compute_rir()
    if not all(np.abs(rir).max() > 0 for ear in room.rir for rir in ear):
        raise RuntimeError("the peer gave a silent response")
    return (time.process_time() - start) / SOURCES


if __name__ == "__main__":
    print(seconds_a_response(*ROOMS[sys.argv[1]]))
