"""Small jobs, and ways to compare what they write."""

import hashlib
from pathlib import Path

MATERIALS = """material,kind,125,250,500,1000,2000,4000
default,absorption,0.2,0.2,0.25,0.3,0.3,0.3
default,scattering,0.3,0.3,0.3,0.3,0.3,0.3
"""


def box_job(folder: Path, sources: int, receivers: int, rays: int = 512) -> Path:
    """A shoebox at 8 kHz. With 256 receivers or more each source has a shard of its own."""
    (folder / "materials.csv").write_text(MATERIALS)
    path = folder / "job.toml"
    path.write_text(f"""seed = 3
[scene]
shoebox = [6, 5, 3]
materials = "materials.csv"
[positions]
sources = {[[0.5 + 5 * i / sources, 1.0, 2.0] for i in range(sources)]}
receivers = {[[0.5 + i % 40 / 8, 0.5 + i // 40 / 8, 1.25] for i in range(receivers)]}
[solver]
rays = {rays}
image_order = 1
[response]
sample_rate = 8000
""")
    return path


def settings(*pairs: str) -> list[str]:
    return [word for pair in pairs for word in ("--set", pair)]


def digests(folder: Path) -> dict[str, str]:
    """Of every file, by its path from the folder."""
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
    }


def shards(folder: Path) -> list[Path]:
    return sorted(folder.glob("shards/*.h5"))


def apartments(echofield, folder, *changes):
    """Simulates the demo's recipe, made small."""
    small = ("scene.room_size_m=[2.6, 3.2]", "solver.rays=3000", "response.sample_rate=16000")
    echofield("simulate", "demo", "-o", folder, *settings(*small, *changes))
    return folder
