"""Uses an installed echofield, from Python and as a command, in a folder of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import echofield


def command(*words: str) -> str:
    program = Path(sys.executable).with_name("echofield")
    done = subprocess.run([program, *words], capture_output=True, text=True)
    assert done.returncode == 0 and "error" not in done.stderr.lower(), done.stderr
    return done.stdout


def use() -> None:
    source, receiver = [4.0, 3.5, 1.5], [2.0, 1.5, 1.5]
    room = {
        "scene": {"shoebox": [6, 5, 3]},
        "materials": {"default": 0.3},
        "positions": {"sources": [source], "receivers": [receiver]},
    }
    data = echofield.simulate(room)
    first = data[0]
    ears = data.render("binaural")[0]
    assert abs(echofield.localize(ears.rir, ears.sample_rate).azimuth_deg - 45) < 5

    corners = [[x, y, z] for x in (0, 6) for y in (0, 5) for z in (0, 3)]
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    triangles = [corner for a, b, c, d in sides for corner in ((a, b, c), (a, c, d))]
    maps = echofield.predict((corners, triangles), first.rir, first.sample_rate, source, receiver)
    assert abs(np.nanmedian(maps.t30[3]) / first.t30[3] - 1) < 0.2

    cores = min(len(os.sched_getaffinity(0)), 4)
    made = command("simulate", "demo", "--set", "scene.count=20", "--cores", "4", "-o", "data")
    trained = command("train", "heatmap", "data", "--steps", "20", "--cores", "4", "-o", "model.h5")
    assert f"on {cores} rank" in made and f"on {cores} rank" in trained
    command("plot", "data", "--model", "model.h5", "-o", "maps.svg")
    assert Path("maps.svg").read_text().count('id="glyph') > 20
    print(f"Python {sys.version.split()[0]}: simulate, localize, predict, train and plot work")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        use()
