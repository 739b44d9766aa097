"""import, on small folders in the layouts of MRAS and SoundSpaces."""

import json
import shutil
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
from foreign_folders import (
    RATE,
    RECEIVERS,
    SOURCES,
    corners,
    mras_file,
    response,
    write_mras_scene,
    write_ply,
    write_sound,
)

PARAMETERS = ("t30", "edt", "c50", "drr")
POINTS = {0: (-1.0, -0.5, 0.1), 4: (0.0, -0.5, 0.1), 12: (0.5, 0.5, 0.1)}
STORED = Path(__file__).parent / "stored" / "model-format-1.h5"
BOX = corners((4, 3, 2.75), low=(-2, -1.5, -1.5))


@pytest.fixture
def scene(tmp_path):
    return write_mras_scene(tmp_path / "mras" / "grid0_materials_0")


@pytest.fixture
def replica(tmp_path):
    """The folder of one scene's responses, in the tree that SoundSpaces describes."""
    data = tmp_path / "data"
    folder = data / "ambisonic_rirs" / "replica" / "room_0"
    for receiver in POINTS:
        for source in POINTS:
            samples = response(0.3 + 0.02 * source, 20 * source + receiver, channels=9)
            write_sound(folder / f"{receiver}_{source}.wav", samples)
    points = data / "metadata" / "replica" / "room_0" / "points.txt"
    points.parent.mkdir(parents=True)
    points.write_text("".join(f"{n}\t{x}\t{y}\t{z}\n" for n, (x, y, z) in POINTS.items()))
    write_ply(data / "scene_datasets" / "replica" / "room_0" / "mesh.ply", BOX)
    return folder


def read(folder):
    names = ("rir", "length", "scene", "source", "receiver", "scenes/geometry")
    with h5py.File(folder / "dataset.h5") as file:
        found = {name: file[name][:] for name in names}
        found |= {name: file[f"parameters/{name}"][:] for name in PARAMETERS}
        return found | {
            name: file[f"scenes/{name}/values"][:] for name in ("vertices", "triangles")
        }


def assert_same(one, other):
    for name, values in one.items():
        np.testing.assert_array_equal(other[name], values, err_msg=name)


def test_mras_keeps_every_sample_with_its_points_and_figures(echofield, scene, tmp_path):
    write_mras_scene(scene.parent / "line10_materials_0", size=(4.2, 3, 2.5), decay_s=0.3)
    write_mras_scene(scene.parent / "line2_materials_1", decay_s=0.5)
    result = echofield("import", scene.parent, "-o", tmp_path / "out")
    assert "36 responses in 3 scenes of MRAS" in result.stdout
    assert "warning" not in result.stderr
    names = tomllib.loads(echofield("info", tmp_path / "out", "--job").stdout)["import"]["scenes"]
    assert names == ["grid0_materials_0", "line2_materials_1", "line10_materials_0"]

    found = read(tmp_path / "out")
    assert list(found["scenes/geometry"]) == [0, 0, 1]
    rows = [(n, s, r) for n in range(3) for s in sorted(SOURCES) for r in sorted(RECEIVERS)]
    for row, (number, source, receiver) in enumerate(rows):
        samples = soundfile.read(mras_file(scene.parent / names[number], source, receiver))[0]
        assert (found["scene"][row], found["length"][row]) == (number, samples.size)
        assert tuple(found["source"][row]) == SOURCES[source]
        assert tuple(found["receiver"][row]) == RECEIVERS[receiver]
        assert np.array_equal(np.trim_zeros(found["rir"][row, 0], "b"), samples)
    assert found["t30"][0, 3:] == pytest.approx(0.4 * 1.04, rel=0.1)
    for line in echofield("analyze", mras_file(scene, 2, 0), "--csv").stdout.lower().splitlines():
        name, *values = line.split(",")[-7:]
        if name in PARAMETERS:
            assert found[name][0] == pytest.approx([float(v) for v in values], abs=0.006)


def test_the_other_commands_take_an_imported_dataset(echofield, scene, tmp_path):
    other = write_mras_scene(scene.parent / "line0_materials_0", size=(4.2, 3, 2.5), decay_s=0.3)
    for folder in (scene, other):
        mras_file(folder, 2, 3).unlink()
    out, model = tmp_path / "out", tmp_path / "model.h5"
    echofield("import", scene.parent, "-o", out)
    assert "2 geometries, 6 sources, 8 receivers" in echofield("info", out).stdout
    for kind in ("maps", "plan", "response"):
        echofield("plot", out, "--kind", kind, "-o", tmp_path / "a.svg")
    message = echofield.refuses("plot", out, "--kind", "response", "--receiver", 1, cwd=tmp_path)
    assert "no response from source 0 to receiver 1" in message
    echofield("train", "heatmap", out, "-o", model, "--steps", 2, "--batch", 1)
    result = json.loads(echofield("evaluate", model, out, "--json").stdout)
    assert (result["scenes"], result["samples"]) == (1, 11)
    assert result["model"]["c50"]["mean"] > 0


def test_soundspaces_names_the_receiver_first(echofield, replica, tmp_path):
    assert "of SoundSpaces" in echofield("import", tmp_path / "data", "-o", tmp_path / "a").stdout
    found = read(tmp_path / "a")
    assert (tuple(found["source"][2]), tuple(found["receiver"][2])) == (POINTS[0], POINTS[12])
    samples = soundfile.read(replica / "12_0.wav")[0]
    assert np.array_equal(found["rir"][2, :, : len(samples)], samples.T[:1])
    assert np.array_equal(found["vertices"], BOX)
    a, b, c = found["vertices"][found["triangles"][:, :3].T]
    area_m2 = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    assert area_m2 == pytest.approx(2 * (4 * 3 + 4 * 2.75 + 3 * 2.75))

    echofield("import", replica, "-o", tmp_path / "b", "--ambisonic")
    sn3d = samples / np.sqrt([1, 3, 3, 3, 5, 5, 5, 5, 5])
    np.testing.assert_allclose(read(tmp_path / "b")["rir"][2, :, : len(samples)], sn3d.T, rtol=1e-6)

    # Each point is its own receiver too.
    result = json.loads(echofield("evaluate", STORED, tmp_path / "b", "--json").stdout)
    assert result["samples"] == 9
    assert result["model"]["drr"]["mean"] > 0


@pytest.mark.parametrize("form", ["ascii", "binary_big_endian"])
def test_replica_may_be_laid_out_and_encoded_otherwise(echofield, replica, tmp_path, form):
    echofield("import", replica, "-o", tmp_path / "usual")
    moved = tmp_path / "elsewhere" / "room_0"
    shutil.copytree(replica, moved / "irs")
    assert "no points.txt" in echofield.refuses("import", moved, "-o", tmp_path / "out")
    lines = "".join(f"{n:.1f} {x:e} {y} {z}\r\n\r\n" for n, (x, y, z) in reversed(POINTS.items()))
    (moved / "points.txt").write_text("\ufeff# id x y z\r\n" + lines)
    assert "--meshes" in echofield.refuses("import", moved, "-o", tmp_path / "out")
    write_ply(tmp_path / "meshes" / "room_0" / "mesh.ply", BOX, form)
    echofield("import", moved.parent, "-o", tmp_path / "out", "--meshes", tmp_path / "meshes")
    assert_same(read(tmp_path / "usual"), read(tmp_path / "out"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-3], "face 5: the file is cut off"),
        (lambda data: data[:40], "header has no end"),
        (lambda data: data[:-4] + b"\x08\0\0\0", "a vertex's number is 8"),
        (lambda data: data.replace(b"float y", b"float v"), "vertex 0: it needs finite numbers"),
        (lambda data: data.replace(b"vertex 8", b"vertex -8"), "the count of"),
        (lambda data: b"solid\n" + data, "not a PLY file"),
    ],
)
def test_a_bad_mesh_is_refused(echofield, replica, tmp_path, spoil, message):
    mesh = write_ply(replica / "mesh.ply", BOX)
    mesh.write_bytes(spoil(mesh.read_bytes()))
    assert message in echofield.refuses("import", replica, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_what_is_missing_or_unreadable_is_named_and_left_undefined(echofield, scene, tmp_path):
    mras_file(scene, 2, 0).write_bytes(b"")
    mras_file(scene, 2, 3).rename(scene / "outputs" / "copy of it.wav")
    cut = mras_file(scene, 7, 3)
    cut.write_bytes(cut.read_bytes()[:5000])
    for source in SOURCES:
        mras_file(scene, source, 10).unlink()
    (write_mras_scene(scene.parent / "grid1_materials_0") / "sources.txt").unlink()
    errors = echofield("import", scene.parent, "-o", tmp_path / "out").stderr
    for words in (
        "L#0_S#2.wav: cannot read",
        "L#3_S#7.wav: the file is cut off",
        '"copy of it.wav": the name is not like',
        "1 receiver left out",
        "grid1_materials_0: the scene is left out: it has no sources.txt",
        "1 response missing and 2 unreadable",
    ):
        assert words in errors
    found = read(tmp_path / "out")
    assert list(np.flatnonzero(found["length"] == 0)) == [0, 1, 4]
    assert list(np.flatnonzero(np.isnan(found["c50"]).any(axis=1))) == [0, 1, 4]
    assert not found["rir"][[0, 1, 4]].any()
    exported = echofield("export", tmp_path / "out", "--to", "mras", "-o", tmp_path / "again")
    assert "3 rows had no response" in exported.stderr
    assert len(list((tmp_path / "again").rglob("*.wav"))) == 6


def test_an_untidy_folder_is_read_and_what_is_left_out_is_named(echofield, scene, tmp_path):
    root = scene.parent
    deep = write_mras_scene(root / "a/b/c/d/e/270" / "grid1_materials_0")
    (deep.parent.parent / "notes").mkdir()
    (deep / "sources.txt").rename(deep / "Sources.TXT")
    (deep / "outputs").rename(deep / "Outputs")
    flat = write_mras_scene(root / "grid2_materials_0")
    for path in flat.glob("outputs/*"):
        soundfile.write(flat / f"{path.stem}.flac", *soundfile.read(path))
    shutil.rmtree(flat / "outputs")
    (root / "sources.txt").write_text("where all this came from")
    (root / "__MACOSX" / scene.name).mkdir(parents=True)
    (root / "__MACOSX" / scene.name / "._combined.obj").touch()
    for archive in ("grid0_materials_0.zip", "grid3_materials_0.tar.gz"):
        (root / archive).touch()
    (root / "again").symlink_to(scene)
    (root / "unmounted").symlink_to("nowhere")
    write_sound(root / "recordings" / "hall.wav", response(0.1, 0))
    write_sound(mras_file(root / "grid4_materials_0", 2, 0), response(0.1, 0))

    result = echofield("import", root, "-o", tmp_path / "out")
    assert "36 responses in 3 scenes" in result.stdout
    described = echofield("info", tmp_path / "out").stdout
    for words in (
        '1 archive left out, such as "grid3_materials_0.tar.gz"',
        "again: it is left out: it is the same folder",
        "unmounted: it is left out: it is a link to nothing",
        '1 sound file left out, such as "hall.wav"',
        "grid4_materials_0",
    ):
        assert words in result.stderr and words in described


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: write_sound(mras_file(s, 7, 5), response(0.3, 0), 2 * RATE), "32000 Hz, but"),
        (lambda s: write_sound(mras_file(s, 7, 5), response(0.3, 0, 2)), "it has 2 channels"),
        (lambda s: write_sound(mras_file(s, 8, 5), response(0.3, 0)), "list its source, number 8"),
        (lambda s: write_sound(mras_file(s, "07", 5), response(0.3, 0)), "name the same response"),
        (lambda s: append(s / "sources.txt", "3 sources_2 1 1 1"), ":4: point 2 is listed twice"),
        (lambda s: append(s / "sources.txt", "3 sources_3 1,5 1 1"), "with a decimal point"),
        (lambda s: append(s / "listeners.txt", "4 listener_4 1 1"), "listeners.txt:5: the line is"),
        (lambda s: write_sound(s.parent / "room_0" / "0_1.wav", response(0.3, 0)), "holds both"),
        (lambda s: shutil.rmtree(s / "outputs"), "it has no outputs"),
        (lambda s: [file.unlink() for file in s.glob("outputs/*")], "it has no responses"),
        (shutil.rmtree, "neither MRAS"),
        (lambda s: write_mras_scene(s.parent / "flat", size=(3.6, 3, 1)), "outside the bounds"),
    ],
)
def test_a_bad_folder_is_refused_and_nothing_is_left(echofield, scene, tmp_path, spoil, message):
    spoil(scene)
    assert message in echofield.refuses("import", scene.parent, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_binaural_responses_are_refused(echofield, tmp_path):
    write_sound(tmp_path / "in" / "room_0" / "270" / "0_1.wav", response(0.3, 0, 2))
    assert "binaural" in echofield.refuses("import", tmp_path / "in", "-o", tmp_path / "out")


def test_import_replaces_nothing(echofield, scene, tmp_path):
    out = tmp_path / "out"
    echofield("import", scene, "-o", out)
    before = read(out)
    assert "there already" in echofield("import", scene, "-o", out).stdout
    write_sound(mras_file(scene, 2, 0), response(0.9, 1))
    assert "another job's data" in echofield.refuses("import", scene, "-o", out)
    assert_same(before, read(out))
    (tmp_path / "dataset.h5").write_text("mine")
    assert "would be overwritten" in echofield.refuses("import", scene, "-o", tmp_path)
    assert (tmp_path / "dataset.h5").read_text() == "mine"


def test_ranks_and_restarts_give_the_same_dataset(echofield, tmp_path):
    receivers = {n: (0.5 + 0.25 * (n % 10), 0.5 + 0.2 * (n // 10), 1.5) for n in range(90)}
    for name in ("grid0_materials_0", "grid0_materials_1"):
        scene = write_mras_scene(tmp_path / "in" / name, decay_s=0.05, receivers=receivers)
    write_sound(scene / "outputs" / "odd.wav", response(0.1, 0))
    echofield("import", tmp_path / "in", "-o", tmp_path / "one", ranks=1)
    errors = echofield("import", tmp_path / "in", "-o", tmp_path / "three", ranks=3).stderr
    assert errors.count("odd.wav") == 1
    assert_same(read(tmp_path / "one"), read(tmp_path / "three"))
    shards = sorted((tmp_path / "three" / "shards").iterdir())
    assert len(shards) == 2
    shards[1].unlink()
    echofield("import", tmp_path / "in", "-o", tmp_path / "three")
    assert_same(read(tmp_path / "one"), read(tmp_path / "three"))

    write_sound(mras_file(scene, 7, 5), response(0.1, 0), 2 * RATE)
    assert "32000 Hz" in echofield.refuses("import", tmp_path / "in", "-o", tmp_path / "b", ranks=2)
