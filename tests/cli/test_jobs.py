import tomllib

import h5py
import pytest

ROOM = """\
v 0 0 0
v 6 0 0
v 6 5 0
v 0 5 0
v 0 0 3
v 6 0 3
v 6 5 3
v 0 5 3
usemtl carpet
f 1 2 3 4
usemtl plaster
f 5 6 7 8
f 1 2 6 5
f 2 3 7 6
f 3 4 8 7
f 4 1 5 8
"""
FILES = {
    "room.obj": ROOM,
    "materials.csv": """\
material,kind,125,250,500,1000,2000,4000
carpet,absorption,0.1,0.2,0.3,0.4,0.5,0.6
plaster,absorption,0.2,0.2,0.2,0.2,0.2,0.2
""",
    "positions.csv": "role,name,x,y,z\nsource,S,1.2,1.1,1.5\nreceiver,R,4.5,2.6,1.5\n",
    "job.toml": """\
[scene]
mesh = "room.obj"
materials = "materials.csv"
[positions]
file = "positions.csv"
[solver]
rays = 1000
[response]
seconds = 0.2
""",
}


def write_job(folder, changed=None, old="", new=""):
    folder.mkdir()
    for name, text in FILES.items():
        assert name != changed or old in text
        (folder / name).write_text(text.replace(old, new) if name == changed else text)
    return folder / "job.toml"


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize(
    ("changed", "old", "new", "place", "cause"),
    [
        ("job.toml", "seconds", "secnds", "job.toml:9", 'did you mean "seconds"'),
        ("job.toml", "room.obj", "rom.obj", "job.toml:2", "rom.obj, but there is no such file"),
        ("materials.csv", "0.3", "30", "materials.csv:2", '"carpet" at 500 Hz is 30'),
        ("materials.csv", "carpet", "carpets", "materials.csv", '"carpet" of'),
        ("positions.csv", "4.5", "6.5", "positions.csv:3", "outside the room"),
        ("positions.csv", "4.5,2.6", "1.2,1.1", "positions.csv:3", "on top of source"),
        ("positions.csv", "2.6,1.5\n", "2", "positions.csv:3", "cut off"),
        ("room.obj", "5 8\n", "5", "room.obj:16", "cut off"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(
    echofield, tmp_path, changed, old, new, place, cause, ranks
):
    job = write_job(tmp_path / "job", changed, old, new)
    message = echofield.refuses("simulate", job, "-o", tmp_path / "out", ranks=ranks)
    assert f"{place}: " in message and cause in message
    assert not (tmp_path / "out").exists()


def test_the_stored_job_makes_the_same_responses_from_anywhere(echofield, tmp_path):
    write_job(tmp_path / "a job é")
    echofield("simulate", "a job é/job.toml", "-o", "first", "--set", "seed=7", cwd=tmp_path)
    with h5py.File(tmp_path / "first" / "dataset.h5") as first:
        text, responses = first.attrs["job"], first["rir"][:]
    assert tomllib.loads(text)["seed"] == 7
    assert tomllib.loads(text)["air"]["humidity_percent"] == 50
    (tmp_path / "first" / "again.toml").write_text(text)
    echofield("simulate", tmp_path / "first" / "again.toml", "-o", tmp_path / "second")
    with h5py.File(tmp_path / "second" / "dataset.h5") as second:
        assert responses.any() and (second["rir"][:] == responses).all()


def test_a_folder_does_not_hide_the_recipe_of_its_name(echofield, tmp_path):
    (tmp_path / "demo").mkdir()
    small = ["--set", "scene.count=1", "--set", "solver.rays=500"]
    echofield("simulate", "demo", "-o", "demo", *small, cwd=tmp_path)
    with h5py.File(tmp_path / "demo" / "dataset.h5") as dataset:
        assert len({tuple(source) for source in dataset["source"]}) == 2
