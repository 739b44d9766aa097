"""Random rooms with their responses, and mixtures of speech and noise in them."""

import itertools
import json
import operator
import sys
from collections.abc import Iterator, Mapping
from typing import Any, Generic, NamedTuple, SupportsIndex, TypeVar

import numpy as np

from . import _core
from ._convert import (
    Changes,
    Doubles,
    Floats,
    Job,
    PathLike,
    array_of,
    changes_of,
    response_keys,
    source_of,
)
from ._core import InputError
from ._warnings import FirstOfEachKind

SECTIONS = {
    key: section
    for section, keys in {
        "scene": "layout length_m width_m height_m room_size_m t30_s scattering furniture",
        "positions": "margin_m receiver_height_m yaw_deg pitch_deg roll_deg source_count "
        "distance_m azimuth_deg source_height_m noise_source_count",
        "source": "directivity",
        "response": "format order hrtf capsules rigid sample_rate seconds",
        "mixture": "speech noise talker_db snr_db diffuse_share level_db",
    }.items()
    for key in keys.split()
}


class Drawn(NamedTuple):
    """What was drawn for an example. Arrays by source have NaN for sources that it lacks."""

    talkers: int
    size: Doubles
    t30_asked: float
    receiver: Doubles
    orientation: Doubles
    sources: Doubles
    directions: Doubles
    """Azimuth, elevation and distance of each source, in the receiver's own axes."""
    t30: Doubles
    edt: Doubles
    c50: Doubles
    drr: Doubles
    json: str
    """All this and the rest: materials, and for a mixture its files and levels."""


class Example(NamedTuple):
    """Responses as sources × channels × samples. Those of sources that it lacks are zeros."""

    rir: Floats
    direct: Floats
    early: Floats
    sample_rate: int
    drawn: Drawn


class Mixture(NamedTuple):
    """`mixture`, as channels × samples, is the sum of `images` over talkers, plus `noise`."""

    mixture: Floats
    images: Floats
    direct: Floats
    early: Floats
    noise: Floats
    sample_rate: int
    drawn: Drawn


def padded(array: Any, rows: int, value: float) -> Any:
    if len(array) == rows:
        return array
    whole = np.full((rows, *array.shape[1:]), value, array.dtype)
    whole[: len(array)] = array
    return whole


Item = TypeVar("Item")


class Numbered(Generic[Item]):
    """Items without end, each of which follows from the job and its number alone."""

    def __init__(self, job: str) -> None:
        self._job = job
        self._examples, self._talkers, self._sources = _core.examples(job)
        self._warnings = FirstOfEachKind()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._job,)

    @property
    def job(self) -> str:
        """Every setting, as TOML that `echofield mix` and `echofield simulate` take."""
        return self._job

    def __len__(self) -> int:
        """As good as endless. It lets a `DataLoader` share the numbers among its workers."""
        return sys.maxsize

    def __getitem__(self, index: SupportsIndex) -> Item:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in itertools.count())

    def _described(self, text: str, doubts: list[str]) -> tuple[int, Drawn]:
        about = json.loads(text)
        self._warnings.warn(about["number"], doubts)
        by_source = (
            padded(np.array(about[key], np.float64), self._sources, np.nan)
            for key in ("sources", "directions", "t30", "edt", "c50", "drr")
        )
        size, receiver, orientation = np.array(
            [about["size"], about["receiver"], about["orientation"]]
        )
        asked = about["t30_asked"] or np.nan
        return about["sample_rate"], Drawn._make(
            (about["talkers"], size, asked, receiver, orientation, *by_source, text)
        )


class Examples(Numbered[Example]):
    def __getitem__(self, index: SupportsIndex) -> Example:
        arrays, text, doubts = _core.example(self._examples, operator.index(index))
        rir, direct, early = (padded(array_of(each), self._sources, 0) for each in arrays)
        return Example(rir, direct, early, *self._described(text, doubts))


class Mixtures(Numbered[Mixture]):
    def __getitem__(self, index: SupportsIndex) -> Mixture:
        (mixture, *parts, noise), text, doubts = _core.mixture(
            self._examples, operator.index(index)
        )
        images, direct, early = (padded(array_of(each), self._talkers, 0) for each in parts)
        return Mixture(
            array_of(mixture),
            images,
            direct,
            early,
            array_of(noise),
            *self._described(text, doubts),
        )


def resolved(job: Job, seed: int | None, keys: Mapping[str, Any], changes: Changes) -> str:
    if unknown := keys.keys() - SECTIONS.keys():
        raise InputError(f"unknown keyword {min(unknown)!r}; they are {', '.join(SECTIONS)}")
    named = {f"{SECTIONS[key]}.{key}": value for key, value in response_keys(keys).items()}
    return _core.resolve(*source_of(job), changes_of({"seed": seed, **named}) + changes_of(changes))


def examples(
    job: Job = "rooms", *, seed: int | None = None, set: Changes = None, **keys: Any
) -> Examples:
    """An endless stream of random rooms, each with one receiver and its sources.

    `job` has the generator "rooms". Keywords change its keys, and most take a number or a range:
    `t30_s=(0.2, 0.8), source_count=(1, 3), capsules="circular-6"`. `set` changes any other key.
    """
    if of_mixtures := [key for key in keys if SECTIONS.get(key) == "mixture"]:
        raise InputError(f"{of_mixtures[0]} is a keyword of mixtures, and not of examples")
    return Examples(resolved(job, seed, keys, set))


def mixtures(
    speech: PathLike | None = None,
    noise: PathLike | None = None,
    job: Job = "rooms",
    *,
    seconds: float | None = None,
    seed: int | None = None,
    set: Changes = None,
    **keys: Any,
) -> Mixtures:
    """An endless stream of mixtures from folders of speech and noise, each in a new room.

    `seconds` is their length. The other arguments are those of `examples`.
    """
    text = resolved(
        job,
        seed,
        {"speech": speech, "noise": noise, **keys},
        {"mixture.seconds": seconds, **(set or {})},
    )
    made = Mixtures(text)
    made[0]  # a job that cannot work fails here, and not in a DataLoader's worker
    return made
