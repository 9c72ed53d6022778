"""What timing and tuning return."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _core

Record = dict[str, Any]


@dataclass(frozen=True)
class Measurement:
    """The time of a callable."""

    median_ms: float
    interval_ms: tuple[float, float]
    """The median's 95% interval."""
    samples: int
    host_bound: bool
    """The callable kept the host longer than the GPU, so the time is the wall clock's."""
    disturbance: str
    """How the GPU was throttled, or that other processes used it. Empty if neither was so."""

    def __str__(self) -> str:
        median, low, high = map(_core.format_milliseconds, (self.median_ms, *self.interval_ms))
        notes = ["host-bound"] * self.host_bound + [self.disturbance] * bool(self.disturbance)
        return ", ".join([f"{median} ({low} to {high})", f"{self.samples} samples", *notes])


class TuneResult:
    """The winner of a tuning, and all that it evaluated. A notebook shows it as the report.

    Attributes:
        best: The winner's value for each parameter.
        median_ms, interval_ms: Its time, and that median's 95% interval.
        gain: The default's time over the winner's, or None if the default has none.
        evaluations: A plain dict for each configuration, with its parameters, `status`,
            `median_ms`, `low_ms`, `high_ms`, `samples`, `registers`, `spill_bytes` and `reason`.
            A parameter with one of those names has `param_` before it.
        space_size: How many configurations meet the conditions.
        reused: How many evaluations came from the journal of an earlier run.
    """

    def __init__(
        self, name: str, outcome: Mapping[str, Any], values_of: Callable[[Record], Record]
    ) -> None:
        def flat(evaluation: Record) -> Record:
            results = {key: value for key, value in evaluation.items() if key != "params"}
            params = values_of(evaluation["params"]).items()
            return {f"param_{k}" if k in results else k: value for k, value in params} | results

        best = outcome["best"]
        self.best: Record = values_of(best["params"])
        self.median_ms: float = best["median_ms"]
        self.interval_ms: tuple[float, float] = best["low_ms"], best["high_ms"]
        self.gain: float | None = outcome["gain"]
        self.evaluations: list[Record] = [flat(one) for one in outcome["evaluations"]]
        self.space_size = int(outcome["space_size"])
        self.reused: int = outcome["reused"]
        self._name = name
        self._html: str = outcome["html"]

    @property
    def failures(self) -> list[Record]:
        """The evaluations that did not pass, each with its `reason`."""
        return [one for one in self.evaluations if one["status"] != "ok"]

    def to_records(self) -> list[Record]:
        """A copy of `evaluations`, as `pandas.DataFrame` takes it."""
        return [dict(one) for one in self.evaluations]

    def report(self, path: str | os.PathLike[str] = "report.html") -> Path:
        """Writes one HTML page with the winner, the charts and the failures, and gives its path."""
        page = Path(path).expanduser()
        _core.write_report(os.fsencode(page), self._html)
        return page

    def _repr_html_(self) -> str:
        # In a frame, the page's style sheet leaves the notebook's alone.
        return (
            f'<iframe sandbox srcdoc="{html.escape(self._html)}" title="Tuning report" '
            'style="width: 100%; height: 40em; border: 0; resize: vertical"></iframe>'
        )

    def __repr__(self) -> str:
        values = ",".join(f"{name}={value}" for name, value in self.best.items())
        gain = "" if self.gain is None else f", {self.gain:.2f}x the default's speed"
        reused = f", {self.reused} from the journal" if self.reused else ""
        return (
            f"{self._name} {values}: {_core.format_milliseconds(self.median_ms)}{gain} "
            f"({len(self.evaluations)} evaluations, {len(self.failures)} failed{reused})"
        )
