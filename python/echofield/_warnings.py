"""Passing the library's warnings on."""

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
