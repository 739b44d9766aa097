"""Where points and capsules may be: indoors, outdoors, and never behind a wall."""

import h5py
import numpy as np
import pytest
from small_jobs import settings

BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
GROUND = "v -20 -20 0\nv 20 -20 0\nv 20 20 0\nv -20 20 0\nf -4 -3 -2 -1\n"
ARRAY = ("response.format=array", "response.capsules=[[0, 0, 0], [0.6, 0, 0]]")


def box(low, high):
    xs, ys, zs = zip(low, high, strict=True)
    corners = [f"v {x} {y} {z}\n" for z in zs for y in ys for x in xs]
    return "".join(corners + [f"f {' '.join(str(i - 8) for i in face)}\n" for face in BOX_FACES])


def job_in(folder, mesh, source, receiver):
    (folder / "scene.obj").write_text(mesh)
    (folder / "job.toml").write_text(
        "[scene]\nmesh = 'scene.obj'\n[materials]\ndefault = { absorption = 0.2, scattering = 0 }\n"
        f"[air]\nabsorption = false\n[positions]\nsources = [{source}]\nreceivers = [{receiver}]\n"
    )
    return folder / "job.toml"


def test_bare_ground_gives_the_direct_sound_and_one_reflection(echofield, tmp_path):
    job = job_in(tmp_path, GROUND, [0, 0, 4], [6, 0, 4])
    echofield("simulate", job, "-o", tmp_path / "out", "--set", "solver.diffraction=false")
    with h5py.File(tmp_path / "out" / "dataset.h5") as file:
        assert file["parameters/drr"][0] == pytest.approx([10 * np.log10(100 / 36 / 0.8)] * 6, 1e-3)
    echofield("inspect", tmp_path / "scene.obj", "-o", tmp_path / "room")
    echofield("simulate", tmp_path / "room" / "job.toml", "-o", tmp_path / "grid")


def test_points_may_stand_round_a_house_but_not_one_in_and_one_out(echofield, tmp_path):
    scene = GROUND + box([0, 0, 0], [6, 5, 3])
    echofield("simulate", job_in(tmp_path, scene, [-3, 2, 1.5], [9, 2, 8]), "-o", tmp_path / "a")
    job = job_in(tmp_path, scene, [3, 2, 1.5], [6.5, 2, 1.5])
    assert "is outside the room" in echofield.refuses("simulate", job, "-o", tmp_path / "b")


def test_a_capsule_beyond_a_wall_is_refused(echofield, tmp_path):
    job = job_in(tmp_path, box([0, 0, 0], [6, 5, 3]), [1, 2, 1.5], [5.7, 2, 1.5])
    message = echofield.refuses("simulate", job, "-o", tmp_path / "a", *settings(*ARRAY))
    assert "capsule 1" in message and "(6.300, 2.000, 1.500)" in message
    echofield("simulate", job, "-o", tmp_path / "b", *settings(*ARRAY, "positions.yaw_deg=180"))
    homes = settings(*ARRAY, "positions.grid.margin_m=0.2")
    assert "capsule 1" in echofield.refuses("simulate", "homes", "-o", tmp_path / "c", *homes)
    assert not (tmp_path / "a").exists() and not (tmp_path / "c").exists()
