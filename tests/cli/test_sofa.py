"""SOFA files in the many forms that AES69 allows, and ours in other people's readers."""

import ctypes

import h5py
import netCDF4
import numpy as np
import pytest
from scipy.signal import sosfilt
from small_jobs import box_job, settings

RATE = 48000
AZIMUTH, ELEVATION = (g.ravel() for g in np.meshgrid(np.r_[0:360:30], np.r_[-60:61:30]))
SPHERICAL = np.c_[AZIMUTH, ELEVATION, np.full(len(AZIMUTH), 1.5)]
CENTRE = np.array([3.0, 3.0, 3.0])
AROUND = np.array([[0, 2, 0], [2, 0, 0], [-1.2, -1.6, 0], [0, 1.2, 1.6], [1.6, 0, -1.2]])


def cartesian(points):
    a, e = np.radians(points[:, :2].T)
    return points[:, 2:] * np.c_[np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)]


POINTS = cartesian(SPHERICAL)
# The rows are a forward, a left and an up that are turned about every axis.
TURNED = np.array([[2, 2, 1], [-2, 1, 2], [1, -2, 2]]) / 3


def sections(points):
    """Two for each ear, which differ in every direction."""
    x, y, z = (points / np.linalg.norm(points, axis=1, keepdims=True)).T
    sos = np.tile([0, 0, 1, 1, -0.3, 0.1], (len(points), 2, 2, 1))
    sos[:, :, 0, 2] = np.c_[1 + 0.5 * y, 1 - 0.5 * y]
    sos[:, :, 1, :3] = np.c_[1 + 0.2 * z, 0.3 * x, 0.1 * z][:, None]
    return sos


IR = np.array([[sosfilt(ear, np.eye(60)[0]) for ear in each] for each in sections(POINTS)])


def write(path, convention, variables, dtype="f8", text=None, **storage):
    """A variable is its dimensions, its values and perhaps its Type; None leaves it out."""
    with netCDF4.Dataset(path, "w") as file:
        put = getattr(file, "setncattr_string" if text else "setncattr")
        put("Conventions", "SOFA")
        put("SOFAConventions", convention)
        put("Comment", text or "")
        for name, (letters, values, *kind) in ((k, v) for k, v in variables.items() if v):
            values = np.asarray(values)
            for letter, size in zip(letters, values.shape, strict=True):
                if letter not in file.dimensions:
                    file.createDimension(letter, size)
            variable = file.createVariable(name, dtype, tuple(letters), **storage)
            variable[:] = values
            if kind:
                getattr(variable, put.__name__)("Type", kind[0])
    return path


HEAD = {
    "ListenerPosition": ("IC", [[0, 0, 0]], "cartesian"),
    "ListenerView": ("IC", [[1, 0, 0]], "cartesian"),
    "ListenerUp": ("IC", [[0, 0, 1]]),
    "ReceiverPosition": ("RCI", [[[0], [0.09], [0]], [[0], [-0.09], [0]]], "cartesian"),
    "SourcePosition": ("MC", SPHERICAL, "spherical"),
    "Data.IR": ("MRN", IR),
    "Data.SamplingRate": ("I", [RATE]),
    "Data.Delay": ("IR", [[0, 0]]),
}
RIGHT_FIRST = ("RC", [[0, -0.09, 0], [0, 0.09, 0]], "cartesian")
EMITTERS = {
    "SourcePosition": ("IC", [[0, 0, 0]], "cartesian"),
    "EmitterPosition": ("ECI", SPHERICAL[..., None], "spherical"),
    "Data.IR": ("MRNE", IR.transpose(1, 2, 0)[None]),
    "Data.Delay": ("IRE", np.zeros((1, 2, len(IR)))),
}
NO_FIR = {"Data.IR": None, "Data.Delay": None}


def spectra(responses, first=0):
    values = np.fft.rfft(responses)[..., first:]
    hz = np.fft.rfftfreq(responses.shape[-1], 1 / RATE)[first:]
    parts = {"Data.Real": ("MRN", values.real), "Data.Imag": ("MRN", values.imag), "N": ("N", hz)}
    return NO_FIR | {"Data.SamplingRate": None} | parts


HRIR = "SimpleFreeFieldHRIR"
SAME_HEAD = {
    "text of any length": (HRIR, {}, {"text": "Kunstkopf für Hörversuche " * 4000}),
    "compressed floats": (HRIR, {}, {"dtype": "f4", "zlib": True, "fletcher32": True}),
    "big-endian": (HRIR, {}, {"dtype": ">f8", "endian": "big"}),
    "only what is needed": (HRIR, {k: None for k in HEAD if "Listener" in k or "Delay" in k}, {}),
    "other orders": (
        HRIR,
        {"Data.IR": ("NRM", IR.T), "SourcePosition": ("CM", POINTS.T, "Cartesian")},
        {},
    ),
    "a row for each": (
        HRIR,
        {
            "Data.SamplingRate": ("M", np.full(len(IR), RATE)),
            "Data.Delay": ("MR", np.full((len(IR), 2), 7.0)),
        },
        {},
    ),
    "a moved listener": (
        HRIR,
        {
            "ListenerPosition": ("IC", [[1, 2, 3]], "cartesian"),
            "ListenerView": ("IC", TURNED[:1], "cartesian"),
            "ListenerUp": ("IC", TURNED[2:]),
            "SourcePosition": ("MC", POINTS @ TURNED + [1, 2, 3], "cartesian"),
        },
        {},
    ),
    "a turntable": (
        HRIR,
        {
            "ListenerView": ("MC", SPHERICAL * [-1, 0, 1], "spherical"),
            "SourcePosition": ("MC", SPHERICAL * [0, 1, 1], "spherical"),
        },
        {},
    ),
    "two distances": (
        HRIR,
        {
            "SourcePosition": ("MC", np.r_[POINTS / 5, POINTS], "cartesian"),
            "Data.IR": ("MRN", np.r_[9 * IR[::-1], IR]),
        },
        {},
    ),
    "right ear first": (
        HRIR,
        {"ReceiverPosition": RIGHT_FIRST, "Data.IR": ("MRN", IR[:, ::-1])},
        {},
    ),
    "wrong signs of the ears": (HRIR, {"ReceiverPosition": RIGHT_FIRST}, {}),
    "general": ("GeneralFIR", {}, {}),
    "emitters": ("FreeFieldHRIR", EMITTERS, {}),
    "older emitters": (
        "GeneralFIRE",
        EMITTERS | {"Data.IR": ("MREN", IR.transpose(1, 0, 2)[None])},
        {},
    ),
    "spectra": ("SimpleFreeFieldHRTF", spectra(IR), {}),
    "spectra that start early": ("GeneralTF", spectra(np.roll(IR, -5, axis=-1)), {}),
    "sections": (
        "SimpleFreeFieldHRSOS",
        NO_FIR | {"Data.SOS": ("MRN", 2 * sections(POINTS).reshape(len(IR), 2, 12))},
        {},
    ),
}


def free_field(folder, sources, receivers, more):
    path = folder / "job.toml"
    path.write_text(
        "[scene]\nshoebox = [6, 6, 6]\n[materials]\ndefault = 1.0\n[air]\nabsorption = false\n"
        f"[positions]\nsources = {sources.tolist()}\nreceivers = {receivers.tolist()}\n"
        f"[response]\nsample_rate = {RATE}\nseconds = 0.03\n{more}\n"
    )
    return path


def head_job(sofa):
    more = f"format = 'binaural'\nhrtf = '{sofa.name}'"
    return free_field(sofa.parent, CENTRE + AROUND, CENTRE[None], more)


def responses(echofield, job):
    echofield("simulate", job, "-o", job.parent / "out")
    with h5py.File(job.parent / "out" / "dataset.h5") as file:
        return file["rir"][:]


@pytest.fixture(scope="module")
def plain(echofield, tmp_path_factory):
    sofa = write(tmp_path_factory.mktemp("plain") / "head.sofa", HRIR, HEAD)
    return responses(echofield, head_job(sofa))


def test_the_plain_head_has_its_level_difference(plain):
    left, right = np.linalg.norm(plain[0], axis=-1)
    assert left / right == pytest.approx(3, rel=1e-3)


@pytest.mark.parametrize("form", SAME_HEAD)
def test_every_form_of_a_head_gives_the_same(echofield, tmp_path, plain, form):
    convention, changes, how = SAME_HEAD[form]
    found = responses(
        echofield, head_job(write(tmp_path / "h.sofa", convention, HEAD | changes, **how))
    )
    # Where four directions lie on a circle, their order decides how they are joined.
    np.testing.assert_allclose(found[:2], plain[:2], atol=1e-3)
    np.testing.assert_allclose(found[2:], plain[2:], atol=0.02)


def test_a_head_with_a_step_of_one_degree(echofield, tmp_path):
    grid = np.stack(np.meshgrid(np.r_[0:360], np.r_[-89:90], [1.0]), -1).reshape(-1, 3)
    y = cartesian(grid)[:, 1]
    dense = {
        "SourcePosition": ("MC", grid, "spherical"),
        "Data.IR": ("MRN", np.c_[1 + 0.5 * y, 1 - 0.5 * y][..., None] * [0, 1]),
    }
    found = responses(echofield, head_job(write(tmp_path / "h.sofa", HRIR, HEAD | dense)))
    y = AROUND[:, 1] / 2
    np.testing.assert_allclose(2 * found.sum(-1), np.c_[1 + 0.5 * y, 1 - 0.5 * y], rtol=0.01)


BAD_HEADS = {
    "2 receivers": {"Data.IR": ("MRN", IR[:, :1]), "ReceiverPosition": None, "Data.Delay": None},
    "not finite": {"Data.IR": ("MRN", IR * np.nan)},
    "missing or": {"Data.IR": ("MRN", np.ma.masked_greater(IR, 1).filled(9.97e36))},
    "silent": {"Data.IR": ("MRN", IR * 0)},
    "see SourcePosition": {"SourcePosition": None},
    "a size of 5": {"SourcePosition": ("XC", SPHERICAL[:5], "spherical")},
    "no direction": {"ListenerView": ("IC", [[0, 0, 0]], "cartesian")},
    "one sample rate": {"Data.SamplingRate": ("M", RATE + np.arange(len(IR)))},
    "spherical harmonics": {"EmitterPosition": ("ECI", np.ones((1, 3, 1)), "spherical harmonics")},
}


@pytest.mark.parametrize("cause", BAD_HEADS)
def test_a_bad_head_is_refused_with_its_cause(echofield, tmp_path, cause):
    job = head_job(write(tmp_path / "h.sofa", HRIR, HEAD | BAD_HEADS[cause]))
    message = echofield.refuses("simulate", job, "-o", tmp_path / "out")
    assert "h.sofa" in message and cause in message


def test_a_huge_head_is_refused_before_it_is_read(echofield, tmp_path):
    with h5py.File(tmp_path / "h.sofa", "w") as file:
        file.attrs["SOFAConventions"] = HRIR
        file.create_dataset("Data.IR", (2**31, 2, 2**31), "u1", chunks=(1, 2, 64))
    job = head_job(tmp_path / "h.sofa")
    assert "the limit" in echofield.refuses("simulate", job, "-o", tmp_path / "out")


def loudspeaker(directions):
    """Its amplitude, which is 1 at most."""
    return (2 + directions @ np.array([6, 2, 3]) / 7) / 3


FINE = np.stack(np.meshgrid(np.r_[0:360:10], np.r_[-85:86:10], [1.0]), -1).reshape(-1, 3)
OWN = cartesian(FINE)
ARC = FINE[::36]
POSES = {
    "turned": {
        "SourceView": ("IC", TURNED[:1], "cartesian"),
        "SourceUp": ("IC", TURNED[2:]),
        "ReceiverPosition": ("RC", OWN @ TURNED, "cartesian"),
    },
    "turned by angles": {
        "SourceView": ("IC", [[90, 0, 1]], "spherical"),
        "SourceUp": ("IC", [[0, 90, 1]]),
        "ReceiverPosition": ("RC", FINE + [90, 0, 0], "spherical"),
    },
    "in a turned array, off its centre": {
        "ListenerPosition": ("IC", [[5, 0, 1]], "cartesian"),
        "ListenerView": ("IC", TURNED[:1], "cartesian"),
        "ListenerUp": ("IC", TURNED[2:]),
        "SourcePosition": ("IC", [[5.3, 0.2, 1]], "cartesian"),
        "ReceiverPosition": ("RCI", ((OWN + [0.3, 0.2, 0]) @ TURNED.T)[..., None], "cartesian"),
    },
    "on a turntable": {
        "SourceView": ("MC", FINE[:36] * [-1, 0, 1], "spherical"),
        "ReceiverPosition": ("RC", ARC, "spherical"),
    },
}


@pytest.mark.parametrize("pose", POSES)
def test_a_directivity_is_taken_in_the_sources_own_axes(echofield, tmp_path, pose):
    gains = loudspeaker(OWN)
    gains = gains.reshape(-1, 36).T if pose == "on a turntable" else gains[None]
    data = {"Data.Real": ("MRN", 3 * gains[..., None]), "Data.Imag": ("MRN", 4 * gains[..., None])}
    write(tmp_path / "s.sofa", "FreeFieldDirectivityTF", POSES[pose] | data | {"N": ("N", [1000])})
    job = free_field(tmp_path, CENTRE[None], CENTRE + AROUND, "[source]\ndirectivity = 's.sofa'")
    found = 2 * responses(echofield, job)[:, 0].sum(-1)
    np.testing.assert_allclose(found, loudspeaker(AROUND / 2), atol=0.015)


class MysofaArray(ctypes.Structure):
    _fields_ = (
        ("values", ctypes.POINTER(ctypes.c_float)),
        ("count", ctypes.c_uint),
        ("attributes", ctypes.c_void_p),
    )


class Mysofa(ctypes.Structure):
    """The start of libmysofa's MYSOFA_HRTF."""

    ARRAYS = ("ListenerPosition", "ReceiverPosition", "SourcePosition", "EmitterPosition")
    ARRAYS += ("ListenerUp", "ListenerView", "Data.IR", "Data.SamplingRate", "Data.Delay")
    _fields_ = [(letter, ctypes.c_uint) for letter in "ICRENM"] + [(n, MysofaArray) for n in ARRAYS]


@pytest.mark.parametrize(
    ("receivers", "changes"),
    [
        (1, ["response.format=mono"]),
        (3, ["response.format=binaural"]),
        (40, ["response.format=ambisonic", "response.order=3", "response.seconds=1"]),
    ],
)
def test_libmysofa_and_netcdf_read_what_we_export(echofield, tmp_path, receivers, changes):
    job, path = box_job(tmp_path, 1, receivers), tmp_path / "out.sofa"
    echofield("simulate", job, "-o", tmp_path / "out", *settings(*changes))
    echofield("export", tmp_path / "out", "--to", "sofa", "-o", path)
    library, status = ctypes.CDLL("libmysofa.so.1"), ctypes.c_int()
    library.mysofa_load.restype = ctypes.POINTER(Mysofa)
    loaded = library.mysofa_load(bytes(path), ctypes.byref(status))
    assert status.value == 0
    with netCDF4.Dataset(path) as file:
        assert file["Data.IR"].dimensions == ("M", "R", "N")
        assert file["Data.IR"].shape == tuple(getattr(loaded.contents, n) for n in "MRN")
        assert file["Data.IR"][:].any()
        for name in Mysofa.ARRAYS:
            array = getattr(loaded.contents, name)
            theirs = np.ctypeslib.as_array(array.values, (array.count,))
            np.testing.assert_array_equal(theirs, file[name][:].astype("f4").ravel())
    library.mysofa_free(loaded)
