"""An array of any library, as the operand of a call."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._contexts import Bytes, Device, choose_device, context_on
from ._errors import InputError
from ._libraries import LIBRARIES

NAN_BYTE = 0xFF  # A run of these is a NaN in every floating-point type.


def as_shape(sides: int | Sequence[int]) -> tuple[int, ...]:
    return tuple(map(operator.index, sides if isinstance(sides, Sequence) else [sides]))


class Operand:
    """An array with its library, and with its memory as the bindings take it."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self.library = LIBRARIES[type(array)]
        self.memory = _core.Array(array)
        self.shape = self.memory.shape
        self.dtype = self.library.dtype(array, self.memory)

    @classmethod
    def input(cls, array: Any) -> Operand:
        return cls(LIBRARIES[type(array)].for_reading(array))

    @classmethod
    def output(cls, array: Any) -> Operand:
        out = cls(array)
        out.memory.require_writable("out")
        out.library.before_writing(array)
        return out

    def new(self, shape: tuple[int, ...], dtype: np.dtype[Any] | None = None) -> Operand:
        """An array of the same library on the same device, whose elements are not set."""
        fresh = Operand(self.library.empty(self.array, shape, dtype))
        fresh.memory.writable = True  # Even in JAX, since nobody else has seen it.
        return fresh

    def result(self, out: Any, shape: tuple[int, ...]) -> Operand:
        """The caller's `out`, which must have that shape and this type, or else a new array."""
        if out is None:
            return self.new(shape)
        result = Operand.output(out)
        if result.shape != shape or result.dtype != self.dtype:
            raise InputError(
                f"out has the shape {result.shape} and the type {result.dtype}, "
                f"and the result has {shape} and {self.dtype}"
            )
        return result

    def copy_to(self, other: Operand) -> None:
        """Returns when it is done. The two have one shape and type."""
        device = max(self.memory.gpu, other.memory.gpu)  # The CPU's number is below any GPU's.
        _core.copy(context_on(device), self.memory, other.memory)

    def to_host(self) -> NDArray[Any]:
        """A dense copy."""
        host = np.empty(self.shape, self.dtype)
        self.copy_to(Operand(host))
        return host

    def on_host(self) -> NDArray[Any]:
        """It is dense, and a copy only if it has to be."""
        is_ready = isinstance(self.array, np.ndarray) and self.memory.is_dense
        return np.asarray(self.array) if is_ready else self.to_host()

    def poison(self, byte: int = NAN_BYTE) -> None:
        """Sets every byte of its elements."""
        dense = self if self.memory.is_dense else self.new(self.shape)
        _core.fill(context_on(self.memory.gpu), dense.memory, byte)
        if dense is not self:
            dense.copy_to(self)


def context_for(operands: list[Operand], device: Device, limit: Bytes = None) -> _core.Context:
    return context_on(choose_device(device, [one.memory.gpu for one in operands]), limit)


Layout = Callable[[_core.Array], bool]


def is_dense(memory: _core.Array) -> bool:
    return memory.is_dense


def _copy(source: Operand, target: Operand) -> None:
    # On a GPU this is only enqueued, so that a call on any view can be captured in a graph.
    same_order = range(len(source.shape))
    _core.permute(context_on(source.memory.gpu), source.memory, target.memory, same_order)


def laid_out(operand: Operand, layout: Layout) -> Operand:
    """The input itself if it has the layout, and else a dense copy beside it."""
    if layout(operand.memory):
        return operand
    dense = operand.new(operand.shape)
    _copy(operand, dense)
    return dense


@contextlib.contextmanager
def written_as(out: Operand, layout: Layout, *, is_read: bool = False) -> Iterator[Operand]:
    """The output itself if it has the layout, and else a dense array that is then copied to it."""
    if layout(out.memory):
        yield out
        return
    dense = laid_out(out, layout) if is_read else out.new(out.shape)
    yield dense
    _copy(dense, out)
