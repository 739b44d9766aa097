"""The whole program against closed forms, an independent tracer and a measured room."""

import sys
from pathlib import Path

import h5py
import numpy as np
import plain_tracer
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


# Two rooms of 4 and 5 m, with a door between them. Each wall is a low and a high corner.
TWO_ROOMS = [
    *([(0, 0, z), (9, 4, z)] for z in (0, 2.7)),
    *([(0, y, 0), (9, y, 2.7)] for y in (0, 4)),
    *([(x, 0, 0), (x, 4, 2.7)] for x in (0, 9)),
    [(4, 0, 0), (4, 2.4, 2.7)],
    [(4, 3.4, 0), (4, 4, 2.7)],
    [(4, 2.4, 2.1), (4, 3.4, 2.7)],
]
SOURCE = [1.1, 1.3, 1.4]


def two_rooms_job(folder, receivers):
    lines = []
    for low, high in np.array(TWO_ROOMS, float):
        first, second = np.diag(high - low)[high > low]
        lines += ["v {} {} {}".format(*at) for at in (low, low + first, high, low + second)]
        lines.append("f -4 -3 -2 -1")
    (folder / "rooms.obj").write_text("\n".join([*lines, ""]))
    (folder / "rooms.toml").write_text(
        "[scene]\nmesh = 'rooms.obj'\n[air]\nabsorption = false\n"
        "[materials]\ndefault = { absorption = 0.2, scattering = 0.3 }\n"
        f"[positions]\nsources = [{SOURCE}]\n{receivers}\n"
    )
    return folder / "rooms.toml"


def test_two_rooms_agree_with_a_plain_tracer(tmp_path):
    points = [[x, y, 1.2] for x in (2.6, 3.2, 5.8, 7.7) for y in (0.8, 1.7, 2.5, 3.3)]
    job = two_rooms_job(tmp_path, f"receivers = {points}")
    runs = [
        accuracy.run_seed(job, seed, slice(None), "solver.diffraction=false") for seed in range(4)
    ]
    energy = plain_tracer.trace(TWO_ROOMS, 0.2, 0.3, SOURCE, np.array(points), 60_000, 70)
    for name, kind, limit, expected in [
        ("T30", 0, 2, [plain_tracer.decay_time(heard, -5, -35) for heard in energy]),
        ("EDT", 0, 3, [plain_tracer.decay_time(heard, -1e-6, -10) for heard in energy]),
        ("level", 1, 0.3, 10 * np.log10(energy.sum(axis=1))),
    ]:
        found = np.mean([run[kind][name][:, 2:] for run in runs], axis=(0, 2))
        by_room = accuracy.error(name, found, np.array(expected)).reshape(2, -1).mean(axis=1)
        assert np.abs(by_room).max() < limit, name


def test_the_noise_between_seeds_stays_within_its_limits(tmp_path):
    job = two_rooms_job(tmp_path, "grid = { spacing_m = 0.5 }")
    figures = list(accuracy.noise_of(job))
    assert len(figures) == 6
    assert [str(figure) for figure in figures if not figure.value <= figure.target] == []
