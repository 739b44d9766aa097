"""Fresh rooms without end."""

import hashlib
import itertools
import operator
import sys
from collections.abc import Iterator
from typing import SupportsIndex

from ._convert import Changes, Job
from ._core import InputError
from ._dataset import Dataset, Response, simulate_quietly
from ._warnings import FirstOfEachKind

SHOEBOXES = {
    "scene": {"generator": "boxes"},
    "response": {"sample_rate": 16000, "seconds": 1.0},
}


class Stream:
    """Responses by number, each of which follows from the seed and its number alone."""

    def __init__(self, job: Job, seed: int, per_room: int, changes: Changes) -> None:
        if per_room < 1:
            raise InputError(f"per_room is {per_room}; it must be at least 1")
        self._job, self._seed, self._per_room = job, operator.index(seed), per_room
        self._changes = {**(changes or {}), "scene.count": 1}
        self._warnings = FirstOfEachKind()
        self._latest = (0, self._simulate(0))

    def _draw(self, *names: object) -> int:
        digest = hashlib.blake2b(repr((self._seed, *names)).encode(), digest_size=8).digest()
        return int.from_bytes(digest, "little") >> 1

    def _simulate(self, room: int) -> Dataset:
        dataset = simulate_quietly(self._job, {**self._changes, "seed": self._draw("room", room)})
        self._warnings.warn(room, dataset.warnings)
        return dataset

    def __len__(self) -> int:
        """As good as endless. It lets a `DataLoader` share the numbers among its workers."""
        return sys.maxsize

    def __getitem__(self, index: SupportsIndex) -> Response:
        room, place = divmod(operator.index(index), self._per_room)
        latest, responses = self._latest
        if room != latest:
            responses = self._simulate(room)
            self._latest = (room, responses)
        row = self._draw("row", room) + place * max(len(responses) // self._per_room, 1)
        return responses[row % len(responses)]._replace(scene=room)

    def __iter__(self) -> Iterator[Response]:
        return (self[index] for index in itertools.count())


def stream(
    job: Job | None = None, *, seed: int = 0, per_room: int = 1, set: Changes = None
) -> Stream:
    """An endless stream of random rooms, each of which gives `per_room` responses in a row.

    `job` must have a generator. By default it is shoeboxes, in mono at 16 kHz for one second. Do
    not shuffle a stream: it is in random order already.
    """
    if job is None:
        job = {**SHOEBOXES, "positions": {"sources_per_room": per_room}}
    return Stream(job, seed, per_room, set)
