"""The whole program against closed forms, an independent tracer and a measured room."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.signal import butter, lfilter

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))

import accuracy

SPEED_OF_SOUND = 343.2
BOX_FACES = ["1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"]


def simulate_box(echofield, folder, scene, absorption, extra=""):
    folder.mkdir()
    rows = [f"default,absorption{f',{absorption}' * 6}", f"default,scattering{',0' * 6}"]
    (folder / "m.csv").write_text("\n".join(["material,kind,125,250,500,1000,2000,4000", *rows]))
    (folder / "job.toml").write_text(
        f"[scene]\n{scene}\nmaterials = 'm.csv'\n[air]\nabsorption = false\n"
        f"[positions]\nsources = [[9, 10, 2]]\nreceivers = [[12, 10, 2]]\n{extra}"
    )
    echofield("simulate", folder / "job.toml", "-o", folder / "out")
    with h5py.File(folder / "out" / "dataset.h5") as file:
        return file["rir"][0]


@pytest.mark.parametrize("flipped", [0, 3, 6])
def test_a_box_reflects_with_the_root_of_what_it_keeps_however_it_is_given(
    echofield, tmp_path, flipped
):
    corners = [f"v {x} {y} {z}" for z in (0, 20) for y in (0, 20) for x in (0, 20)]
    faces = [f"f {face[::-1] if i < flipped else face}" for i, face in enumerate(BOX_FACES)]
    (tmp_path / "box.obj").write_text("\n".join([*corners, *faces, ""]))
    response = "[response]\nseconds = 0.04"
    mesh = simulate_box(echofield, tmp_path / "a", "mesh = '../box.obj'", 0.36, response)[0]
    shoebox = simulate_box(echofield, tmp_path / "b", "shoebox = [20, 20, 20]", 0.36, response)[0]
    np.testing.assert_allclose(mesh, shoebox, atol=1e-6)
    unfiltered = mesh.astype(float)
    unfiltered[280:] = lfilter(*butter(2, 30, "high", fs=24000)[::-1], unfiltered[280:])
    for metres, amplitude in [(3, 1 / 3), (5, 0.8 / 5)]:
        delay = metres / SPEED_OF_SOUND * 24000
        near = np.arange(round(delay) - 40, round(delay) + 40)
        assert unfiltered[near].sum() == pytest.approx(amplitude, rel=1e-3)
        assert np.average(near, weights=unfiltered[near]) == pytest.approx(delay, abs=0.01)


@pytest.mark.parametrize(
    "check", [accuracy.noise, accuracy.apartment, accuracy.seminar_room, accuracy.fitted_room]
)
def test_outside_rooms(echofield, data, tmp_path, check):
    figures = list(check(tmp_path))
    assert len(figures) >= 6
    assert [str(figure) for figure in figures if not abs(figure.value) <= figure.target] == []
