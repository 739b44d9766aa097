"""Every job that `inspect` writes runs, and nothing of the user's is lost."""

import tomllib

import pytest
from test_meshes import WRITERS, Soup, box, inspect_and_simulate, room


def scene_of(folder):
    return tomllib.loads((folder / "job.toml").read_text())["scene"]


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ((0, 0, 0), (0.12, 0.1, 0.08)),
        ((0, 0, 0), (9, 7, 0.3)),
        ((0.26, 0.3, 0), (0.7, 0.74, 40)),
        ((0, 0.003, 0), (30, 0.043, 2)),
        ((5e5, 4e6, 300), (5e5 + 6, 4e6 + 5, 303)),
    ],
    ids=["casket", "crawl space", "shaft", "slot", "map coordinates"],
)
def test_the_job_runs_in_rooms_of_any_shape(echofield, tmp_path, low, high):
    lines = [f"v {x:.4f} {y:.4f} {z:.4f}" for x, y, z in box(low, high).reshape(-1, 3)]
    lines += [f"f {i + 1} {i + 2} {i + 3}" for i in range(0, 36, 3)]
    (tmp_path / "a.obj").write_text("\n".join([*lines, ""]))
    options = ("--units", "m", "--up", "z")
    _, receivers, _ = inspect_and_simulate(echofield, tmp_path / "a.obj", tmp_path, *options)
    assert len(receivers) >= 2
    assert ((receivers > low) & (receivers < high)).all()


def test_the_job_runs_with_odd_names_and_links(echofield, tmp_path):
    names = ['=a,"b"', "# c", "Default", "m", "Tu\u0308r", "T\u00fcr"]
    faces = box((0, 0, 0), (6, 5, 3)).reshape(6, 2, 3, 3)
    WRITERS["stl"](tmp_path / "blob", Soup(dict(zip(names, faces, strict=True))))
    mesh = tmp_path / 'the "new" \\ hall é.stl'
    mesh.symlink_to(tmp_path / "blob")
    report, _, _ = inspect_and_simulate(echofield, mesh, tmp_path / "far" / "far" / "away")
    assert 'Could not place "=a,"b"", "# c"' in report


def test_files_of_the_user_stay(echofield, tmp_path):
    WRITERS["obj"](tmp_path / "a.obj", room())
    mine = {"room.png": "a photograph", "materials.csv": "what,price\nbricks,12\n"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    inspect_and_simulate(echofield, tmp_path / "a.obj", tmp_path)
    again = echofield("inspect", "a.obj", "-o", ".", "--units", "ft", cwd=tmp_path)
    assert "job.toml has other units" in again.stderr
    assert all((tmp_path / name).read_text() == text for name, text in mine.items())
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["room-2.png", "room.png"]
    assert scene_of(tmp_path)["materials"] == "materials-2.csv"


def test_doubtful_units_are_listed_with_their_sizes(echofield, tmp_path):
    WRITERS["obj"](tmp_path / "a.obj", Soup({"walls": box((0, 0, 0), (25, 20, 10))}))
    message = echofield("inspect", tmp_path / "a.obj", "-o", tmp_path).stderr
    assert "25.00 × 20.00 × 10.00 m with --units m" in message
    assert "7.62 × 6.10 × 3.05 m with --units ft" in message


def test_a_gltf_file_with_z_up_is_stood_on_its_floor(echofield, tmp_path):
    turned = {name: faces[..., [0, 2, 1]] for name, faces in room().surfaces.items()}
    for faces in turned.values():
        faces[..., 1] *= -1
    WRITERS["glb"](tmp_path / "a.glb", Soup(turned))
    report, _, _ = inspect_and_simulate(echofield, tmp_path / "a.glb", tmp_path)
    assert "6.00 × 5.00 × 3.00 m" in report
    assert scene_of(tmp_path)["up"] == "z"
