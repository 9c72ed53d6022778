"""Showing how far a tuning has come."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import _core


class Progress(NamedTuple):
    """How far a tuning has come."""

    evaluations: int
    planned: int
    """The evaluations that there will be, unless the time runs out."""
    best_ms: float | None
    seconds: float

    def __str__(self) -> str:
        best = "" if self.best_ms is None else f", best {_core.format_milliseconds(self.best_ms)}"
        return f"{self.evaluations} of {self.planned} evaluations in {self.seconds:.0f} s{best}"


ShowProgress = bool | Callable[[Progress], object]


class _Line:
    """A line that is rewritten in a terminal or a notebook. A log gets a new one now and then."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._rewrites = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._due = 1.0 if self._rewrites else 5.0  # A short run shows nothing.
        self._width = 0

    def __call__(self, progress: Progress) -> None:
        if progress.seconds < self._due:
            return
        self._due = progress.seconds + (0.2 if self._rewrites else 10)
        text = f"Tuning {self._name}: {progress}"
        if self._rewrites:
            self._width = max(self._width, len(text))
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
        else:
            print(text, file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._width > 0:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def showing(show: ShowProgress, name: str) -> Iterator[Callable[[int, int, float | None], None]]:
    """Gives the callback that the bindings take."""
    began = time.monotonic()
    line = _Line(name)
    receiver = show if callable(show) else line

    def update(evaluations: int, planned: int, best_ms: float | None) -> None:
        if show:
            receiver(Progress(evaluations, planned, best_ms, time.monotonic() - began))

    try:
        yield update
    finally:
        line.erase()
