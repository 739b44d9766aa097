"""Passing the library's warnings on."""

import re
import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class EchofieldWarning(UserWarning):
    """A result is usable, but something about it should be known, such as a leak in its room."""


def warn(messages: Iterable[str]) -> None:
    """Each points at the line from which this package was called."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, EchofieldWarning, stacklevel=level)


class FirstOfEachKind:
    """For endless rooms, which would repeat their warnings."""

    def __init__(self) -> None:
        self._warned: set[str] = set()

    def warn(self, room: int, messages: Iterable[str]) -> None:
        for message in messages:
            # Rooms differ in their figures, and so in the plurals that go with them.
            kind = re.sub(r"[\d.,]+|s\b", "", message)
            if kind not in self._warned:
                self._warned.add(kind)
                warn([f"room {room}: {message} (not repeated for later rooms)"])
