"""Meshes as people export them, from `inspect` to a dataset."""

import re
import sys
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from small_jobs import settings

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))

import meshes
from mesh_files import WRITERS, Soup, gltf_of, save_gltf

QUICK = settings("solver.rays=2000", "response.store=parameters")


def box(low, high):
    """The twelve triangles of a box, the floor's first."""
    corners = np.array([[(low, high)[i >> axis & 1][axis] for axis in range(3)] for i in range(8)])
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return corners[[t for a, b, c, d in quads for t in ((a, b, c), (a, c, d))]].astype(float)


def room():
    faces = box((0, 0, 0), (6, 5, 3))
    return Soup({"floor": faces[:2], "walls": faces[2:], "cupboard": box((0, 0, 0), (2, 1.5, 2))})


def figure(report, label):
    return float(re.search(rf"^{label} +([\d.]+)", report, re.MULTILINE)[1])


def inspect_and_simulate(echofield, mesh, folder, *options):
    report = echofield("inspect", mesh, "-o", folder, *options).stdout
    echofield("simulate", folder / "job.toml", "-o", folder / "out", *QUICK)
    with h5py.File(folder / "out" / "dataset.h5") as file:
        return report, file["receiver"][...], file["parameters/t30"][...]


@pytest.mark.parametrize("extension", WRITERS)
def test_every_format_gives_the_same_room(echofield, tmp_path, extension):
    mesh = tmp_path / f"a room.{extension}"
    WRITERS[extension](mesh, room().cut(5).roughened(1))
    report, receivers, t30 = inspect_and_simulate(echofield, mesh, tmp_path / "room")
    assert "6.00 × 5.00 × 3.00 m" in report
    assert figure(report, "volume") == pytest.approx(84, rel=0.003)
    assert figure(report, "area") == pytest.approx(126, rel=0.01)
    assert ('"cupboard"' in report) == (extension != "ply")
    assert len(receivers) > 30
    assert not np.any((receivers[:, 0] < 2) & (receivers[:, 1] < 1.5))
    assert np.isfinite(t30).all()


def test_inspect_gives_sabines_time_and_keeps_edits(echofield, tmp_path):
    WRITERS["obj"](tmp_path / "hall.obj", Soup({"=wall": box((0, 0, 0), (6000, 3000, 5000))}))
    echofield("inspect", "hall.obj", cwd=tmp_path)
    job, table = tmp_path / "hall-room" / "job.toml", tmp_path / "hall-room" / "materials.csv"
    scene = tomllib.loads(job.read_text())["scene"]
    assert (scene["mesh"], scene["units"], scene["up"]) == ("../hall.obj", "mm", "y")
    assert "\n'=wall,absorption," in table.read_text()
    edited = "material,125,250,500,1000,2000,4000\n'=wall" + 6 * ",0.2" + "\n"
    table.write_text(edited)
    assert "kept" in echofield("inspect", "hall.obj", cwd=tmp_path).stdout
    assert table.read_text() == edited
    report = echofield("inspect", "hall.obj", "--materials", table, cwd=tmp_path).stdout
    assert figure(report, "Sabine s") == pytest.approx(0.161 * 90 / (126 * 0.2), abs=0.006)
    assert figure(report, "Eyring s") == pytest.approx(0.161 * 90 / (126 * 0.2231), abs=0.006)
    message = echofield.refuses("inspect", "hall.obj", "--units", "m", cwd=tmp_path)
    assert 'units = "mm" would make it 6 m' in message


def test_objects_are_left_out_by_name(echofield, tmp_path):
    mesh = tmp_path / "room.glb"
    WRITERS["glb"](mesh, room())
    for name in ("part 2", "CUP*"):
        report = echofield("inspect", mesh, "-o", tmp_path / name, "--exclude", name).stdout
        assert figure(report, "volume") == pytest.approx(90, rel=0.003)
    message = echofield.refuses("inspect", mesh, "-o", tmp_path, "--exclude", "cubboard")
    assert "room.glb" in message and 'did you mean "cupboard"' in message


def test_a_grid_keeps_to_the_air_that_sound_reaches(echofield, tmp_path):
    partition = np.array([[[4, 0, 0], [4, 5, 0], [4, 5, 3]], [[4, 0, 0], [4, 5, 3], [4, 0, 3]]])
    soup = Soup({"walls": box((0, 0, 0), (6, 5, 3)), "partition": partition.astype(float)})
    WRITERS["obj"](tmp_path / "two.obj", soup)
    report, receivers, _ = inspect_and_simulate(echofield, tmp_path / "two.obj", tmp_path)
    assert "largest of 2 spaces" in report
    assert receivers[:, 0].max() < 4
    with (tmp_path / "materials.csv").open("a") as table:
        table.write("Partition,Transmission" + 6 * ",30 dB" + "\n")
    echofield("simulate", tmp_path / "job.toml", "-o", tmp_path / "both", *QUICK)
    with h5py.File(tmp_path / "both" / "dataset.h5") as file:
        assert file["receiver"][:, 0].max() > 4
        assert np.isfinite(file["parameters/t30"][...]).all()
    assert (
        "partition,transmission,0.001,"
        in echofield("info", tmp_path / "both", "--materials").stdout
    )


@pytest.mark.parametrize("extension", ["ply", "stl", "gltf", "glb", "dae"])
def test_a_file_that_is_cut_off_is_refused(echofield, tmp_path, extension):
    mesh = tmp_path / f"room.{extension}"
    WRITERS[extension](mesh, room())
    whole = mesh.read_bytes()
    for length in (0, 30, len(whole) // 2, len(whole) - 40, max(whole.rfind(b"facet normal"), 0)):
        mesh.write_bytes(whole[:length])
        assert mesh.name in echofield.refuses("inspect", mesh, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_meshes_past_the_limit_are_refused_in_little_memory(echofield, tmp_path):
    document, data = gltf_of(room().cut(30))
    document["nodes"][0]["children"] = list(range(1, 4004))
    document["nodes"] += [{"mesh": 1, "translation": [i, 0, 0]} for i in range(4000)]
    save_gltf(tmp_path / "many.glb", document, data)
    (tmp_path / "many.ply").write_text("ply\nformat ascii 1.0\nelement face 20000001\nend_header\n")
    for name in ("many.stl", "many.obj"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(3 << 30)
    cap = ["prlimit", f"--data={500 << 20}"]
    for mesh in tmp_path.glob("many.*"):
        assert "limit" in echofield.refuses("inspect", mesh, "-o", tmp_path, wrapper=cap)


@pytest.mark.parametrize(
    ("name", "volume"),
    [("semi.obj", 534.5), ("INRIA_MUSIS.stl", 51.8), ("phone_scan.obj", 0), ("Duplex.glb", 0)],
)
def test_outside_meshes(echofield, data, tmp_path, name, volume):
    report, receivers, t30 = inspect_and_simulate(echofield, data / "meshes" / name, tmp_path)
    assert not volume or figure(report, "volume") == pytest.approx(volume, rel=0.02)
    assert len(receivers) > 20
    assert np.all((t30 > 0.1) & (t30 < 4))
    assert (tmp_path / "room.png").read_bytes().startswith(b"\x89PNG")


def test_the_apartment_is_the_same_in_every_format(echofield, data, tmp_path):
    spreads = {}
    for row in meshes.exports(tmp_path, ("S1",)):
        spreads[row.what] = row.values
        if not row.what.startswith("plain"):
            spread = spreads["plain, one material" if row.what == "ply" else "plain"]
            assert np.all(np.array(row.values) < 1.5 * np.array(spread)), row
