"""The manual's examples run, and its links lead somewhere."""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from small_jobs import box_job

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)


def run(folder, *command):
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "PYTHONPATH": BUILD / "python"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", ["tutorial.md", "python.md", "coming-from.md", "rooms.md", "training-data.md"]
)
def test_examples(tmp_path, page):
    """A page is one script, in which shell blocks are run from Python."""
    steps = [
        text if language == "python" else f"subprocess.run(['bash', '-ec', {text!r}], check=True)"
        for language, text in blocks(page)
        if language != "py"  # needs the reader's own files
    ]
    assert steps
    run(tmp_path, sys.executable, "-c", "\n".join(["import subprocess", *steps]))


@pytest.mark.parametrize("page", ["jobs.md", "materials.md", "methods.md", "arrays.md"])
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


def prose(page):
    """A page without its fenced code, in which brackets and # mean something else."""
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings: a repeated one gets -1, -2 and so on."""
    found = set()
    for title in re.findall(r"(?m)^#+ (.*)", prose(page).lower()):
        stem = re.sub(r"[^\w -]", "", title).replace(" ", "-")
        names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(1)))
        found.add(next(name for name in names if name not in found))
    return found


def relative_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    links = re.findall(r"\]\(([^)\s]+)[^)]*\)", text) + re.findall(r"(?m)^\[.+\]: +(\S+)", text)
    return [link for link in links if not urlsplit(link).scheme]


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.is_file() and anchor in anchors(target) if anchor else target.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert [link for link in relative_links(page) if not resolves(page, link)] == []


def test_links_that_are_broken_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`\n# A b\n```sh\n# comment\nf[0](x)\n```\n`g[0](y)` [web](https://example.org)\n"
        "[1](#a-b) [2](page.md#a-b-1) [3](#comment) ![4](gone.png) [5](gone.md#a-b)\n[6]: lost.md\n"
    )
    broken = [link for link in relative_links(page) if not resolves(page, link)]
    assert broken == ["#comment", "gone.png", "gone.md#a-b", "lost.md"]


def test_links_in_the_readme_reach_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
    assert set((ROOT / "docs").glob("*.md")) - linked == set()
