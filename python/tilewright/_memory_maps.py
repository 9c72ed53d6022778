"""Two memory maps of one file overlap, though their addresses do not."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

import numpy as np

from ._errors import InputError
from ._operands import Operand


class _Mapped(NamedTuple):
    path: str
    origin: int  # The address at which the file's first byte would lie.
    first: int  # These two are offsets in the file.
    end: int


def _mapped(operand: Operand) -> _Mapped | None:
    whole, owner = None, operand.array
    while isinstance(owner, np.ndarray):
        whole, owner = owner, owner.base
    if not isinstance(whole, np.memmap) or whole.filename is None or operand.array.size == 0:
        return None
    view = operand.array
    origin = whole.ctypes.data - whole.offset
    spans = [(side - 1) * stride for side, stride in zip(view.shape, view.strides, strict=True)]
    first = operand.memory.address - origin + sum(span for span in spans if span < 0)
    return _Mapped(str(whole.filename), origin, first, first + sum(map(abs, spans)) + view.itemsize)


def require_apart_in_files(out: Operand, *inputs: Operand) -> None:
    """Views of a single map are left to the library, which sees their addresses."""
    written = _mapped(out)
    if written is None:
        return
    for read in filter(None, map(_mapped, inputs)):
        if read.origin == written.origin or read.end <= written.first or written.end <= read.first:
            continue
        with contextlib.suppress(OSError):  # A file may have been removed since it was mapped.
            if os.path.samefile(read.path, written.path):
                raise InputError(f"out and an input both map {read.path}: write to another file")
