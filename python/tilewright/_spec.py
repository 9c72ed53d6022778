"""A kernel's source, space and geometry, apart from any one call."""

from __future__ import annotations

import math
import operator
import os
import shlex
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _t1
from ._errors import InputError
from ._libraries import is_array
from ._operands import as_shape
from ._results import Record
from ._sources import Source, file_of
from ._streaming import Streaming
from ._tuning import Params, listed

Size = _t1.Sides | Callable[..., int | Sequence[int]]


def _with_absolute_folders(options: str | Sequence[str]) -> list[str]:
    """As typed, a folder is relative to the current one. In T1 it would be to the source's."""
    words = iter(shlex.split(options) if isinstance(options, str) else options)
    return [
        "-I" + os.path.abspath(word[2:].strip() or next(words, "")) if word[:2] == "-I" else word
        for word in words
    ]


class Spec:
    def __init__(
        self, source: Source, name: str | None, params: Params | None, options: str | Sequence[str]
    ) -> None:
        self.params = listed(params)
        for key, values in self.params.items():
            if not all(isinstance(value, (int, float, str)) for value in values):
                raise InputError(f"the parameter {key} is a macro: give it numbers or texts")
        path = file_of(source)
        compiler_options = _with_absolute_folders(options)
        declared = _core.declared_kernels(os.fsencode(path), compiler_options)
        if name is None and len(declared) != 1:
            found = ", ".join(declared) or "no __global__ function"
            raise InputError(f"the source has {found}: give the kernel's name")
        self.name: str = name or next(iter(declared))
        plain = self.name.partition("<")[0].strip()
        # A kernel that a macro defines is not among these, and its arguments then have no names.
        own = [names for key, names in declared.items() if f"::{key}".endswith(f"::{plain}")]
        self._names: list[str] | None = declared.get(plain, own[0] if own else None)
        self._kernel: _t1.Json = {"KernelName": self.name, "KernelFile": str(path)}
        if compiler_options:
            self._kernel["CompilerOptions"] = compiler_options
        self._expressions: _t1.Json = {}  # The keys in which the arguments' names may stand.
        self._conditions: list[str] = []
        self.streaming = Streaming(None, None, None)
        self._size: Callable[..., Any] | list[_t1.Expression] | None = None

    def set_geometry(
        self,
        block: _t1.Sides,
        grid: _t1.Sides | None,
        size: Size | None,
        shared_bytes: _t1.Expression,
        cluster: _t1.Sides | None,
        cooperative: bool,
    ) -> None:
        self._expressions["LocalSize"] = threads = _t1.sides(block, "block")
        self._expressions["SharedMemory"] = _t1.expression(shared_bytes, "shared_bytes")
        if grid is not None:
            self._expressions["GlobalSize"] = _t1.sides(grid, "grid")
        elif size is not None:
            self._expressions["GridDivX"] = [threads["X"]]
        else:
            raise InputError('the launch needs a grid, or a size such as size="n"')
        if cluster is not None:
            self._kernel["ClusterSize"] = _t1.sides(cluster, "cluster")
        if cooperative:
            self._kernel["Cooperative"] = True
        if size is None or callable(size):
            self._size = size
            return
        self._size = [size] if isinstance(size, str) or not isinstance(size, Sequence) else [*size]
        for side in self._size:
            if isinstance(side, str) and side not in (self._names or []):
                raise InputError(f"size names {side}, and {self.name} takes {self._names}")

    def set_conditions(self, conditions: str | Sequence[str]) -> None:
        several = conditions if isinstance(conditions, (tuple, list)) else [conditions]
        self._conditions = [_t1.expression(one, "a condition") for one in several]

    def set_work(self, flops: _t1.Expression | None, moved: _t1.Expression | None) -> None:
        for key, amount in (("Flops", flops), ("Bytes", moved)):
            if amount is not None:
                self._expressions.setdefault("Work", {})[key] = _t1.expression(amount, key.lower())

    def positions_of_varying(self, varying: str | Sequence[str]) -> list[int]:
        several, names = [varying] if isinstance(varying, str) else varying, self._names or []
        for name in several:
            if name not in names:
                raise InputError(f"varying names {name}, and {self.name} takes {names}")
            if name in self._sides():
                raise InputError(f"{name} is a side of the size, so it cannot be varying")
        return [names.index(name) for name in several]

    def names_for(self, arguments: Sequence[Any]) -> list[str]:
        known = self._names if self._names and len(self._names) == len(arguments) else None
        return [
            name or f"argument {i + 1}" for i, name in enumerate(known or [""] * len(arguments))
        ]

    def _sides(self) -> list[_t1.Expression]:
        """The size as numbers and arguments' names. Empty if a function or an array gives it."""
        if self._size is not None:
            return [] if callable(self._size) else self._size
        expressions = [self._expressions, self._conditions, self.streaming.rows]
        used = _t1.names_in(expressions) - set(self.params)
        named: list[_t1.Expression] = [name for name in self._names or [] if name in used]
        if len(named) > 3:
            raise InputError(f"the expressions name {named}, and may use three arguments at most")
        return named

    def size_is_longest_array(self) -> bool:
        return not callable(self._size) and not self._sides()

    def meanings(self) -> dict[str, str]:
        """How T1 spells each argument that is a side of the size."""
        sides = enumerate(self._sides())
        return {side: f"ProblemSize[{i}]" for i, side in sides if isinstance(side, str)}

    def size_of(self, arguments: Sequence[Any]) -> tuple[int, ...]:
        if callable(self._size):
            return as_shape(self._size(*arguments))
        sides, names = self._sides(), self._names or []
        if not sides:  # As in T1, it is then the length of the largest array.
            return (max([1, *(math.prod(one.shape) for one in arguments if is_array(one))]),)
        if names and len(arguments) != len(names):
            raise InputError(
                f"the kernel takes {len(names)} arguments, and {len(arguments)} were given"
            )
        values = [arguments[names.index(s)] if isinstance(s, str) else s for s in sides]
        try:
            return tuple(map(operator.index, values))
        except TypeError:
            types = ", ".join(type(value).__name__ for value in values)
            raise InputError(f"the size {sides} must be of integers, and not of {types}") from None

    def document(self, size: Sequence[int]) -> _t1.Json:
        """The T1 document for that size, without its arguments."""
        if not 1 <= len(size) <= 3 or min(size) < 1:
            raise InputError(f"the size is {size}: it needs one to three sides, each 1 or more")
        expressions, conditions = _t1.substituted(
            [self._expressions, self._conditions], self.meanings()
        )
        if self.streaming.grid:
            expressions["SplitGrid"] = self.streaming.grid
        parameters = [{"Name": key, "Values": values} for key, values in self.params.items()]
        return {
            "ConfigurationSpace": {
                "TuningParameters": parameters,
                "Conditions": [{"Expression": condition} for condition in conditions],
            },
            "KernelSpecification": self._kernel | expressions | {"ProblemSize": list(size)},
        }

    def values_of(self, stored: Record) -> Record:
        """Maps stored values back to those given, as 1 to True. Keeps streaming's parameters."""
        own = {
            key: next((one for one in values if one == stored[key]), stored[key])
            for key, values in self.params.items()
        }
        return own | {key: value for key, value in stored.items() if key not in own}
