"""The arrays by which a callable's runs are checked: those that it writes, or that it returns."""

from __future__ import annotations

import contextlib
import itertools
import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._errors import Error, InputError
from ._job import Job, finish, reason_of
from ._libraries import is_array
from ._operands import NAN_BYTE, Operand
from ._tuning import bytes_of


def arrays_in(value: Any) -> list[Any]:
    """A result or a reference as a list of arrays. It is empty if that is anything else."""
    parts = list(value) if isinstance(value, (tuple, list)) else [value]
    parts = [np.array(p) if isinstance(p, (numbers.Number, np.generic)) else p for p in parts]
    return parts if all(is_array(part) for part in parts) else []


def buffers_of(arrays: Any, name: str) -> list[Operand]:
    buffers = [Operand(one) for one in (arrays if isinstance(arrays, (tuple, list)) else [arrays])]
    for buffer in buffers:
        if not buffer.memory.is_dense:
            raise InputError(f"an array in `{name}` is not contiguous: list the one that it views")
        if name != "inputs":
            buffer.memory.require_writable(f"an array in `{name}`")
    return buffers


@contextlib.contextmanager
def restored(buffers: list[Operand]) -> Iterator[None]:
    """The writable ones get their contents back afterwards."""
    saved = [(one, Operand(one.to_host())) for one in buffers if one.memory.writable]
    try:
        yield
    finally:
        with contextlib.suppress(Error):  # After a kernel's fault, that error is the one to see.
            for buffer, contents in saved:
                contents.copy_to(buffer)


def first_working(job: Job, tries: int) -> tuple[dict[str, Any], Any]:
    """The first configuration that raises nothing, and what it returns."""
    errors = []
    for config in itertools.islice(job.configurations(), tries):
        try:
            return config, finish(job.function(**config))
        except Exception as error:
            errors.append((config, error))
    if not errors:
        raise InputError(f"no configuration of {job.name} meets the conditions")
    default, cause = errors[0]
    raise Error(f"the default of {job.name}, {default}, failed: {reason_of(cause)}") from cause


def _written_by(job: Job, config: dict[str, Any], arrays: list[Operand]) -> list[Operand]:
    """Those that a run writes. The others are inputs, which it returns as they are."""
    if not arrays:
        return []
    with restored(arrays):
        for array in arrays:
            array.poison()
        finish(job.function(**config))
        return [one for one in arrays if np.any(bytes_of(one.to_host()) != NAN_BYTE)]


class Returned:
    """Copies what the function returns into `outputs`, which are on the host and do not move."""

    def __init__(self, job: Job, tries: int, listed: list[Operand]) -> None:
        config, result = first_working(job, tries)
        first = [Operand(array) for array in arrays_in(result)]
        if not first:
            raise InputError(
                f"the check of {job.name} cannot fail, since it returns no array: "
                "list what it writes in `outputs`, or pass unchecked=True to time it anyway"
            )
        self._job = job
        job.before_each_configuration = self.poison_free_memory
        self.outputs = [Operand(one.to_host()) for one in first]
        self._new_arrays = [(one.new((0,)), one.shape) for one in first if one.memory.writable]
        # While the first results are alive, only an array that it reuses can have their address.
        again = {Operand(one).memory.address for one in arrays_in(job.function(**config))}
        reused = again - {one.memory.address for one in listed}
        kept = [one for one in first if one.memory.address in reused and one.memory.writable]
        self.reused = _written_by(job, config, kept)
        self._collections = 0

    def collect(self) -> str | None:
        """Returns what is wrong with the latest result, if anything."""
        if not self._job.latest:  # The reference has run, which writes to `outputs` itself.
            return None
        results = [Operand(one) for one in arrays_in(self._job.latest.pop())]
        found, wanted = ([f"{r.dtype} {r.shape}" for r in rs] for rs in (results, self.outputs))
        if found != wanted:
            return (
                f"it returned {', '.join(found) or 'no array'}, "
                f"where the first configuration returned {', '.join(wanted)}"
            )
        for result, output in zip(results, self.outputs, strict=True):
            result.copy_to(output)
        self._collections += 1
        for array in self.reused:
            self._poison(array)
        return None

    def _poison(self, array: Operand) -> None:
        # NaN bytes read as a NaN or as -1, which may be right. So they take turns with others.
        array.poison(0x5A if self._collections % 2 == 1 else NAN_BYTE)

    def poison_free_memory(self) -> None:
        """Keeps a run that skips some writes from finding an earlier answer in its new arrays.

        An allocator hands out what was freed last, so a few such blocks are poisoned and freed.
        """
        with contextlib.suppress(Exception):  # Each library has its own error for no room.
            blocks = [like.new(shape) for like, shape in self._new_arrays for _ in range(3)]
            for block in blocks:
                self._poison(block)
