"""Has auditwheel put the libraries into a wheel, and adds their notices: repair_wheel.py WHEEL DIR

It runs in the environment of wheel.yml.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from auditwheel import policy
from auditwheel.libc import Libc
from auditwheel.main import main as auditwheel
from auditwheel.wheeltools import InWheelCtx

PLATFORM = "manylinux_2_34_x86_64"
# manylinux also counts on X11, zlib and the like, which a bare system lacks.
ALWAYS_THERE = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
# Headers that are compiled in, and the package that has the notice of libfreetype6.
UNLINKED = {"nlohmann_json", "tomlplusplus", "xxhash", "freetype"}
FROM_DEBIAN = ["libtrilinos-kokkos-13.2", "libprotozero-dev", "libmysofa1", "fonts-dejavu-core"]
HEADING = """\
This wheel carries the software and data below. Their notices are in the folders of the same names.
The shared libraries are builds from conda-forge, Debian and Intel, who give their sources.
They lie in echofield.libs, where you may replace them.

The default head is the KEMAR that Bill Gardner and Keith Martin measured at the MIT Media Lab
in 1994. It is free to use, provided that they are cited. It comes with libmysofa.

"""


def repair(wheel: Path, scratch: Path) -> Path:
    rules = json.loads(policy._POLICY_JSON_MAP[Libc.GLIBC].read_text())
    for rule in rules:
        rule["lib_whitelist"] = [name for name in rule["lib_whitelist"] if ALWAYS_THERE.match(name)]
    policy._POLICY_JSON_MAP[Libc.GLIBC] = scratch / "policy.json"
    (scratch / "policy.json").write_text(json.dumps(rules))
    options = ["--plat", PLATFORM, "--only-plat", "-z", "1"]
    sys.argv = ["auditwheel", "repair", *options, "--wheel-dir", str(scratch), str(wheel)]
    if auditwheel():
        sys.exit("auditwheel failed")
    return next(scratch.glob("*.whl"))


def notices(libraries: set[str]) -> Iterator[tuple[str, str, list[Path]]]:
    """The name, version and licence files of each package. It empties `libraries` of theirs."""
    for record in sorted(Path(sys.prefix).glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        own = libraries & {file.removeprefix("lib/") for file in package["files"]}
        libraries -= own
        if (own or package["name"] in UNLINKED) and package["name"] != "libfreetype6":
            folder = Path(package["extracted_package_dir"], "info", "licenses")
            files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
            files += [Path(sys.prefix, f) for f in package["files"] if f.startswith("share/licen")]
            if "GPL-3" in package["license"]:
                files.append(Path("/usr/share/common-licenses/GPL-3"))
            yield package["name"], f"{package['version']}, {package['license']}", files
    libraries -= {name for name in libraries if name.startswith(("libdnnl.", "libtrilinos_kokkos"))}
    onednn = sorted(Path(sys.prefix).glob("share/doc/onednn/*"))
    yield "onednn", metadata.version("onednn-cpu-gomp"), onednn
    for name in FROM_DEBIAN:
        version = subprocess.check_output(["dpkg-query", "-Wf", "${Version}", name], text=True)
        yield name, version, [Path("/usr/share/doc", name, "copyright")]


def add_notices(top: Path) -> None:
    libraries = {
        re.sub(r"-[0-9a-f]{8}(?=\.)", "", path.name) for path in top.glob("echofield.libs/*")
    }
    folder = next(top.glob("*.dist-info")) / "licenses"
    lines = []
    for name, version, files in notices(libraries):
        if not files:
            sys.exit(f"{name} has no notice")
        (folder / name).mkdir(parents=True)
        for file in files:
            shutil.copy(file, folder / name)
        lines.append(f"{name} {version}\n")
    if libraries:
        sys.exit(f"no notice was found for {', '.join(sorted(libraries))}")
    (folder / "NOTICES.txt").write_text(HEADING + "".join(lines))


def main(wheel: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        repaired = repair(wheel, Path(scratch))
        with InWheelCtx(repaired, Path(scratch, "whole.zip")) as unpacked:
            add_notices(unpacked.path)
        shutil.move(Path(scratch, "whole.zip"), folder / repaired.name)
    print(folder / repaired.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
