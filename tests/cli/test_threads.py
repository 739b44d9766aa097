"""Threads that call the library at once get what each would get alone."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import stored_models as stored

import echofield as ef


def same_from_threads(work, count):
    alone = [work(i) for i in range(count)]
    with ThreadPoolExecutor(4) as pool:
        for one, other in zip(alone, pool.map(work, range(count)), strict=True):
            np.testing.assert_array_equal(one, other)


def test_rooms_are_simulated_and_rendered_side_by_side():
    def work(i):
        keys = {"seed": i, "scene.count": 1, "solver.rays": 1000}
        data = ef.simulate("boxes" if i % 2 else "demo", set=keys)
        return data.render("ambisonic" if i % 3 else "binaural", seconds=0.1)[0].rir

    same_from_threads(work, 24)


def test_one_stored_dataset_is_read_by_many():
    data = ef.open(stored.FOLDER.parent / "datasets-0.2.0" / "binaural")
    same_from_threads(lambda i: data[i % len(data)].rir, 200)


def test_models_are_loaded_and_run_side_by_side():
    rirs, ears = (stored.responses(stored.FOLDER / name) for name in ("room", "boxes"))

    def work(i):
        if i % 4:
            return ef.localize(ears[i], stored.RATE).azimuth_deg
        points = stored.SOURCE, stored.RECEIVERS[0]
        return ef.predict(stored.FOLDER / "room.obj", rirs[0, 0], stored.RATE, *points).c50

    same_from_threads(work, 12)


BUSY_THREAD = f"""
import os, threading, warnings
import echofield as ef
warnings.simplefilter("ignore")
def read():
    return ef.open({str(stored.FOLDER / "room")!r})[0]
def read_for_ever():
    while True:
        read()
threading.Thread(target=read_for_ever, daemon=True).start()
for _ in range(40):
    if (child := os.fork()) == 0:
        read()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def test_python_may_fork_and_exit_while_another_thread_reads():
    script = f"import sys; sys.path[:] = {sys.path!r}\n{BUSY_THREAD}"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
