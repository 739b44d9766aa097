"""Sound files as programs write them are read, and those that are cut off are refused."""

import io
import struct
import subprocess

import numpy as np
import pytest
import soundfile

RATE = 16000
TIMES = np.arange(RATE) / RATE
DECAY = np.random.default_rng(1).normal(0, 0.2, RATE) * 10 ** (-5 * TIMES)
DECAY = np.round(DECAY * 32768).astype(np.int16)
SAMPLES = DECAY.astype("<i2").tobytes()
UNKNOWN = 0xFFFFFFFF


def chunk(name, body, size=None, pad=True):
    head = name + struct.pack("<I", len(body) if size is None else size)
    return head + body + b"\0" * (len(body) % 2 * pad)


def riff(*chunks, size=None, name=b"RIFF"):
    return chunk(name, b"WAVE" + b"".join(chunks), size)


def encoded(kind, subtype="PCM_16", **options):
    file = io.BytesIO()
    soundfile.write(file, DECAY, RATE, subtype, format=kind, **options)
    return file.getvalue()


def with_size(whole, name, size, skip=0):
    at = whole.index(name) + len(name) + skip
    return whole[:at] + size + whole[at + len(size) :]


def rf64(name, stated):
    sizes = chunk(b"ds64", struct.pack("<QQQI", 0, stated, stated // 2, 0))
    odd = chunk(b"axml", b"<a/> ")
    return riff(sizes, FORMAT, odd, chunk(b"data", SAMPLES, UNKNOWN), size=UNKNOWN, name=name)


FORMAT = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, RATE, 2 * RATE, 2, 16))
DATA = chunk(b"data", SAMPLES)
NOTES = chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"data : 1 (should be 0) " * 40) * 5)
ID3 = b"ID3\3\0\0\0\0\1\0" + bytes(128)
AIFF = encoded("AIFF")
CAF, FLAC = encoded("CAF"), encoded("FLAC")
EMPTY_CAF = with_size(CAF, b"data", struct.pack(">Q", 4))[: -len(SAMPLES)]
STATED = {
    "streamed.flac": FLAC[:22] + bytes(4) + FLAC[26:],
    "long notes.wav": riff(FORMAT, NOTES, DATA),
    "odd chunk.wav": riff(chunk(b"JUNK", b"odd"), FORMAT, DATA),
    "unpadded chunk.wav": riff(FORMAT, chunk(b"note", b"odd", pad=False), DATA),
    "tag in front.wav": ID3 + riff(FORMAT, DATA, size=36),
    "short riff.wav": riff(FORMAT, DATA, size=0),
    "long riff.wav": riff(FORMAT, DATA, size=10**6),
    "extensible.wav": encoded("WAVEX", "PCM_24"),
    "big-endian.wav": encoded("WAV", endian="BIG"),
    "rf64.wav": rf64(b"RF64", len(SAMPLES)),
    "bw64.wav": rf64(b"BW64", len(SAMPLES)),
    "long notes.aiff": AIFF[:12] + (b"ANNO" + struct.pack(">I", 900) + b"x" * 900) * 5 + AIFF[12:],
    **{f"plain.{kind}": encoded(kind) for kind in ("w64", "caf", "au", "flac")},
}
OTHERS = {
    **{
        f"streamed {size:x}.wav": riff(FORMAT, chunk(b"data", SAMPLES, size), size=riff_size)
        for size, riff_size in [(0, 0), (UNKNOWN, UNKNOWN), (0x7FFFF000, 0x7FFFF024), (2**31, 36)]
    },
    "streamed rf64.wav": rf64(b"RF64", 0),
    "streamed.aiff": with_size(AIFF, b"SSND", bytes(4)),
    "streamed.caf": with_size(CAF, b"data", b"\xff" * 8),
    "repeated header.caf": 2 * EMPTY_CAF + CAF[-len(SAMPLES) :] + EMPTY_CAF,
    "streamed.w64": with_size(encoded("W64"), b"data", struct.pack("<Q", 2**63 - 1), skip=12),
    "tags behind.wav": riff(FORMAT, DATA, chunk(b"id3 ", ID3)) + b"TAG" + bytes(125),
    "format last.wav": riff(DATA, FORMAT),
    "tagged.flac": ID3 + FLAC + b"TAG" + bytes(125),
}
LOSSY = {
    "vorbis.ogg": encoded("OGG", "VORBIS"),
    "layer 3.mp3": ID3 + encoded("MP3", "MPEG_LAYER_III"),
    "adpcm.wav": encoded("WAV", "IMA_ADPCM"),
}


def analysis(echofield, folder, name, content):
    (folder / name).write_bytes(content)
    return echofield("analyze", name, "--csv", cwd=folder).stdout.replace(name, "")


@pytest.fixture(scope="module")
def expected(echofield, tmp_path_factory):
    return analysis(echofield, tmp_path_factory.mktemp("plain"), "plain.wav", riff(FORMAT, DATA))


@pytest.mark.parametrize("name", STATED | OTHERS)
def test_every_container_gives_the_same_samples(echofield, tmp_path, expected, name):
    assert analysis(echofield, tmp_path, name, (STATED | OTHERS)[name]) == expected


def test_a_pipe_is_read_like_a_file(echofield, expected):
    words = [echofield.path, "analyze", "/dev/stdin", "--csv"]
    whole = subprocess.run(words, input=OTHERS["streamed 0.wav"], capture_output=True, check=True)
    assert whole.stdout.decode().replace("/dev/stdin", "") == expected
    cut = subprocess.run(words, input=riff(FORMAT, DATA)[:-2], capture_output=True, check=False)
    assert cut.returncode == 2 and b"cut off" in cut.stderr


@pytest.mark.parametrize("name", STATED | LOSSY)
def test_a_file_that_is_cut_off_is_refused(echofield, tmp_path, name):
    whole = (STATED | LOSSY)[name]
    assert analysis(echofield, tmp_path, name, whole)
    for length in (len(whole) - 2, len(whole) * 4 // 5):
        (tmp_path / name).write_bytes(whole[:length])
        assert f"{name}: the file is cut off" in echofield.refuses("analyze", tmp_path / name)


def test_an_empty_file_with_notes_is_not_taken_for_a_stream(echofield, tmp_path):
    (tmp_path / "empty.wav").write_bytes(riff(FORMAT, chunk(b"data", b""), NOTES))
    assert "no samples" in echofield.refuses("analyze", tmp_path / "empty.wav")
