"""Where points and capsules may be: indoors, outdoors, and never behind a wall."""

import pickle

import h5py
import numpy as np
import pytest
import soundfile
from small_jobs import settings

import echofield as ef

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


def test_an_array_that_is_chosen_later_must_fit_too(echofield, tmp_path):
    job = job_in(tmp_path, box([0, 0, 0], [6, 5, 3]), [1, 2, 1.5], [5.7, 2, 1.5])
    echofield("simulate", job, "-o", tmp_path / "a", "--set", "response.store=echograms")
    words = ("export", tmp_path / "a", "--to", "wav", "-o", tmp_path / "wavs", *settings(*ARRAY))
    assert "capsule 1" in echofield.refuses(*words)
    assert not (tmp_path / "wavs").exists()
    in_memory = pickle.loads(pickle.dumps(ef.simulate(job)))
    for dataset in (ef.open(tmp_path / "a"), in_memory):
        assert len(dataset.render("array", capsules=[[0, 0, 0], [-0.6, 0, 0]])[0].rir) == 2
        with pytest.raises(ef.InputError, match="capsule 1"):
            dataset.render("array", capsules=[[0, 0, 0], [0.6, 0, 0]])[0]


def test_a_path_may_lie_outdoors_but_takes_no_capsule_through_a_wall(echofield, tmp_path):
    soundfile.write(tmp_path / "dry.wav", np.ones(8000) / 2, 16000)
    job = job_in(tmp_path, GROUND + box([0, 0, 0], [6, 5, 3]), [-6, 2, 1.5], [-3, 2, 1.5])
    words = ["auralize", job, tmp_path / "dry.wav", "--moving", "receiver", "--path=-3,2,1.5"]
    words += ["--path=-0.3,2,1.5", "-o"]
    echofield(*words, tmp_path / "mono.wav")
    assert "capsule 1" in echofield.refuses(*words, tmp_path / "array.wav", *settings(*ARRAY))


def test_a_capsule_on_a_source_is_refused(echofield, tmp_path):
    job = job_in(tmp_path, box([0, 0, 0], [6, 5, 3]), [3.6, 2, 1.5], [3, 2, 1.5])
    message = echofield.refuses("simulate", job, "-o", tmp_path / "a", *settings(*ARRAY))
    assert "within 1 cm of a source" in message


def test_a_receiver_that_no_sound_reaches_is_named(echofield, tmp_path):
    rooms = box([0, 0, 0], [4, 5, 3]) + box([5, 0, 0], [9, 5, 3])
    job = job_in(tmp_path, rooms, [1, 2, 1.5], "[3, 2, 1.5], [7, 2, 1.5]")
    assert (
        '"R2" at (7, 2, 1.5) is shut off' in echofield("simulate", job, "-o", tmp_path / "a").stderr
    )


def test_the_ends_of_a_duct_stay_open(tmp_path):
    duct = box([0, 0, 0], [3, 0.4, 0.4]).splitlines(keepends=True)[:-2]
    job = job_in(tmp_path, "".join(duct), [1, 0.2, 0.2], [2, 0.15, 0.25])
    with pytest.warns(ef.EchofieldWarning, match="leaked"):
        rows = [ef.simulate(job, set=keys)[0] for keys in ({}, {"scene.max_hole_m2": 0})]
    np.testing.assert_array_equal(rows[0].rir, rows[1].rir)
