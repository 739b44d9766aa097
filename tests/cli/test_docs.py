"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from small_jobs import box_job

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)


def run(folder, *command):
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "PYTHONPATH": BUILD / "python"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", ["tutorial.md", "python.md", "coming-from.md"])
def test_examples(tmp_path, page):
    """A page is one script, in which shell blocks are run from Python."""
    steps = [
        text if language == "python" else f"subprocess.run(['bash', '-ec', {text!r}], check=True)"
        for language, text in blocks(page)
    ]
    assert len(steps) > 1
    run(tmp_path, sys.executable, "-c", "\n".join(["import subprocess", *steps]))


@pytest.mark.parametrize("page", ["jobs.md", "materials.md", "diffraction.md", "arrays.md"])
def test_job_examples(echofield, tmp_path, page):
    """Each adds its sections to the first."""
    whole = dict(blocks("jobs.md"))["toml"]
    for language, text in blocks(page):
        if language != "toml":
            continue
        kept = [part for part in re.split(r"(?m)^(?=\[)", whole) if part.split("\n")[0] not in text]
        job = "".join(kept) + text
        if "yaw_deg = [" in text:
            job = job.replace("sources = [", "sources = [[2, 2, 2], ")
        (tmp_path / "job.toml").write_text(job)
        echofield("simulate", tmp_path / "job.toml", "-o", tmp_path / str(len(text)))
    assert list(tmp_path.glob("*/dataset.h5"))


def test_the_h5py_examples_read_the_same_rows(echofield, tmp_path):
    echofield("simulate", box_job(tmp_path, 2, 260), "-o", tmp_path / "DIR")
    check = "print(all((read(i) == rirs[i, :, : lengths[i]]).all() for i in (0, 259, 260, 519)))"
    script = "\n".join([*(text for _, text in blocks("formats.md")), check])
    assert run(tmp_path, sys.executable, "-c", script) == "True\n"


def test_the_installed_library_builds_its_example(tmp_path):
    files = dict(blocks("library.md"))
    (tmp_path / "CMakeLists.txt").write_text(files["cmake"])
    (tmp_path / "example.cpp").write_text(files["cpp"])
    run(tmp_path, "cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    run(tmp_path, "cmake", "-G", "Ninja", "-B", "made", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    run(tmp_path, "ninja", "-C", "made")
    assert re.fullmatch(r"T30 \d\.\d+ s, azimuth -?[\d.]+\n", run(tmp_path, "made/example"))
    assert run(tmp_path, "prefix/bin/echofield", "--version").startswith("echofield ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.is_file(), name
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
