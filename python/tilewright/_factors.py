"""Sparse solves."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _core
from ._contexts import Bytes, Device
from ._errors import InputError
from ._operands import Operand, context_for, laid_out, written_as

_SPARSE_ENTRY = np.dtype([("row", "i8"), ("col", "i8"), ("value", "f8")])


def _entries_of(matrix: Any) -> _core.Array:
    if not hasattr(matrix, "tocoo"):
        raise TypeError(
            f"the matrix is of the type {type(matrix).__name__}, and not one of SciPy's sparse "
            "matrices: convert it with scipy.sparse.csr_array"
        )
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix has the shape {matrix.shape}: give a square one")
    if matrix.dtype.kind == "c":
        raise InputError("the matrix is complex: give a real one")
    triplets = matrix.tocoo()
    entries = np.empty(len(triplets.data), _SPARSE_ENTRY)
    entries["row"], entries["col"], entries["value"] = triplets.row, triplets.col, triplets.data
    return _core.Array(entries)


class Factors:
    """The LU factors of a square, sparse matrix, for solving with it again and again.

    Args:
        matrix: A SciPy sparse matrix or array, which is factored on the host in float64.
        allow_inaccurate: Accept a matrix so ill-conditioned that solutions may be wrong by a tenth
            or more.

    Raises:
        InputError: The matrix is singular, or too ill-conditioned. Messages count rows and columns
            from 1.
    """

    def __init__(self, matrix: Any, *, allow_inaccurate: bool = False) -> None:
        entries = _entries_of(matrix)
        self._factors = _core.factor(matrix.shape[0], entries, None, bool(allow_inaccurate))

    @classmethod
    def from_triangles(cls, lower: Any, upper: Any, *, allow_inaccurate: bool = False) -> Factors:
        """Takes existing factors. An L with no diagonal entries has a unit diagonal."""
        triangles = _entries_of(lower), _entries_of(upper)
        if lower.shape != upper.shape:
            raise InputError(f"L has the shape {lower.shape}, and U has {upper.shape}")
        self = cls.__new__(cls)
        self._factors = _core.factor(lower.shape[0], *triangles, bool(allow_inaccurate))
        return self

    @property
    def shape(self) -> tuple[int, int]:
        """That of the matrix."""
        return self._factors.size, self._factors.size

    def solve(
        self, b: Any, out: Any = None, memory_limit: Bytes = None, *, device: Device = None
    ) -> Any:
        """Solves `matrix @ x = b`.

        Args:
            b: A vector of float64, or a matrix with a vector in each column.
            out: Where to write. It must not overlap `b`.
            memory_limit, device: As for `transpose`. The factors count against the limit.

        Returns:
            `out`, or else a new array of the library of `b`, on its device.
        """
        sides = Operand.input(b)
        if len(sides.shape) not in (1, 2) or sides.shape[0] != self._factors.size:
            raise InputError(f"b has the shape {sides.shape}, and the matrix has {self.shape}")
        if sides.dtype != np.float64:
            raise InputError(f"b is of {sides.dtype}: convert it to float64")
        result = sides.result(out, sides.shape)
        context = context_for([sides, result], device, memory_limit)
        sides = laid_out(sides, _core.is_row_major)
        with written_as(result, _core.is_row_major) as x:
            self._factors.solve(context, sides.memory, x.memory)
        return result.array
