"""Reads a plain OBJ file, roughens it, and writes it in each format, with no mesh library."""

import base64
import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Corners = NDArray[np.float64]


@dataclass
class Soup:
    """Triangles × corners × coordinates, in metres with z up, for each surface."""

    surfaces: dict[str, Corners]

    @staticmethod
    def read(path: Path) -> "Soup":
        vertices, name = [], ""
        faces: dict[str, list[list[int]]] = {}
        for keyword, *words in filter(None, map(str.split, path.read_text().splitlines())):
            if keyword == "v":
                vertices.append([float(word) for word in words[:3]])
            elif keyword == "usemtl":
                name = " ".join(words)
            elif keyword == "f":
                first, *rest = (int(word.split("/")[0]) - 1 for word in words)
                fan = zip(rest, rest[1:], strict=False)
                faces.setdefault(name, []).extend([first, a, b] for a, b in fan)
        return Soup({name: np.array(vertices)[np.array(rows)] for name, rows in faces.items()})

    def changed(self, change: Callable[[Corners], Corners]) -> "Soup":
        return Soup({name: change(corners) for name, corners in self.surfaces.items()})

    def all(self) -> Corners:
        return np.concatenate(list(self.surfaces.values()))

    def roughened(self, seed: int) -> "Soup":
        """A third of the faces doubled, half flipped, and all shuffled."""
        random = np.random.default_rng(seed)

        def change(corners: Corners) -> Corners:
            more = np.concatenate([corners, corners[random.random(len(corners)) < 1 / 3]])
            flipped = random.random(len(more)) < 0.5
            more[flipped] = more[flipped, ::-1]
            return more[random.permutation(len(more))]

        return self.changed(change)

    def cut(self, parts: int) -> "Soup":
        """Each triangle becomes parts² of them."""
        pairs = [(i, j) for i in range(parts) for j in range(parts - i)]
        upright = [[(i, j), (i + 1, j), (i, j + 1)] for i, j in pairs]
        hanging = [[(i, j + 1), (i + 1, j), (i + 1, j + 1)] for i, j in pairs if i + j < parts - 1]
        steps = np.array(upright + hanging)
        weights = np.concatenate([parts - steps.sum(2, keepdims=True), steps], 2) / parts
        return self.changed(lambda c: np.einsum("pkc,tcx->tpkx", weights, c).reshape(-1, 3, 3))


def write_obj(path: Path, soup: Soup) -> None:
    vertices, numbers = np.unique(soup.all().reshape(-1, 3).round(6), axis=0, return_inverse=True)
    faces = numbers.reshape(-1, 3) + 1
    with path.open("w") as file:
        np.savetxt(file, vertices, "v %.6f %.6f %.6f")
        for name, corners in soup.surfaces.items():
            file.write(f"usemtl {name}\n")
            np.savetxt(file, faces[: len(corners)], "f %d %d %d")
            faces = faces[len(corners) :]


def write_ply(path: Path, soup: Soup) -> None:
    corners = soup.all()
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {3 * len(corners)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(corners)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    faces = np.zeros(len(corners), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, np.arange(3 * len(corners)).reshape(-1, 3)
    path.write_bytes(header.encode() + corners.astype("<f4").tobytes() + faces.tobytes())


def write_stl(path: Path, soup: Soup) -> None:
    """As text, with a solid for each surface."""
    facet = "facet normal 0 0 0\nouter loop\n" + 3 * "vertex %.7g %.7g %.7g\n" + "endloop\nendfacet"
    with path.open("w") as file:
        for name, corners in soup.surfaces.items():
            file.write(f"solid {name}\n")
            np.savetxt(file, corners.reshape(-1, 9), facet)
            file.write(f"endsolid {name}\n")


def gltf_of(soup: Soup) -> tuple[dict[str, Any], bytes]:
    """The meshes are in half metres with z up, under nodes that scale them and bring y up."""
    data = b""
    lists = ("accessors", "bufferViews", "materials", "meshes")
    document: dict[str, Any] = {"asset": {"version": "2.0"}, **{key: [] for key in lists}}
    turn = [-(0.5**0.5), 0, 0, 0.5**0.5]
    nodes: list[dict[str, Any]] = [{"name": "room", "rotation": turn, "children": []}]
    for i, (name, corners) in enumerate(soup.surfaces.items()):
        points = (2 * corners).reshape(-1, 3).astype("<f4")
        view = {"buffer": 0, "byteOffset": len(data), "byteLength": points.nbytes}
        document["bufferViews"].append(view)
        data += points.tobytes()
        accessor = {"bufferView": i, "componentType": 5126, "count": len(points), "type": "VEC3"}
        document["accessors"].append(accessor)
        document["materials"].append({"name": name})
        document["meshes"].append({"primitives": [{"attributes": {"POSITION": i}, "material": i}]})
        nodes[0]["children"].append(len(nodes))
        nodes.append({"name": f"part {i}", "mesh": i, "scale": [0.5] * 3})
    document |= {"nodes": nodes, "scenes": [{"nodes": [0]}], "buffers": [{"byteLength": len(data)}]}
    return document, data


def save_gltf(path: Path, document: dict[str, Any], data: bytes) -> None:
    if path.suffix == ".gltf":
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        document["buffers"][0]["uri"] = uri
        path.write_text(json.dumps(document))
        return
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN") + data
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def write_gltf(path: Path, soup: Soup) -> None:
    save_gltf(path, *gltf_of(soup))


def write_dae(path: Path, soup: Soup) -> None:
    """In inches with z up, as SketchUp does."""
    materials = geometries = nodes = ""
    for i, (name, corners) in enumerate(soup.surfaces.items()):
        numbers = " ".join(f"{value:.8g}" for value in corners.ravel() / 0.0254)
        count = 3 * len(corners)
        materials += f'<material id="m{i}" name="{name}"><instance_effect url="#e"/></material>'
        geometries += f"""<geometry id="g{i}"><mesh><source id="s{i}">
<float_array id="a{i}" count="{3 * count}">{numbers}</float_array>
<technique_common><accessor source="#a{i}" count="{count}" stride="3">
{"".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")}</accessor></technique_common>
</source><vertices id="v{i}"><input semantic="POSITION" source="#s{i}"/></vertices>
<triangles count="{len(corners)}" material="own">
<input semantic="VERTEX" source="#v{i}" offset="0"/>
<p>{" ".join(map(str, range(count)))}</p></triangles></mesh></geometry>"""
        nodes += f"""<node name="part {i}"><instance_geometry url="#g{i}"><bind_material>
<technique_common><instance_material symbol="own" target="#m{i}"/></technique_common>
</bind_material></instance_geometry></node>"""
    path.write_text(f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.0254" name="inch"/><up_axis>Z_UP</up_axis></asset>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><lambert/></technique>
</profile_COMMON></effect></library_effects>
<library_materials>{materials}</library_materials>
<library_geometries>{geometries}</library_geometries>
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>""")


WRITERS: dict[str, Callable[[Path, Soup], None]] = {
    "obj": write_obj,
    "ply": write_ply,
    "stl": write_stl,
    "gltf": write_gltf,
    "glb": write_gltf,
    "dae": write_dae,
}
