"""Describes a kernel as a T1 document, which the library treats as it does a T1 file."""

from __future__ import annotations

import contextlib
import numbers
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

Json = dict[str, Any]
Expression = int | str
Sides = Expression | Sequence[Expression]

_RENAMED_TYPES = {
    "float16": "half",
    "float32": "float",
    "float64": "double",
    "complex64": "float2",
    "complex128": "double2",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
}
_PLAIN_TYPE = re.compile(r"bool|u?int(8|16|32|64)|half|float2?|double2?|bfloat16|fp8_e\dm\d")
_NAME = re.compile(r"(?<![\w.'\"])[A-Za-z_]\w*")


def expression(value: object, what: str) -> str:
    if not isinstance(value, (str, numbers.Integral)):
        raise InputError(
            f"{what} is a {type(value).__name__}, which a worker process cannot evaluate: "
            'give a whole number, or an expression such as "ceil(n / BLOCK)"'
        )
    return re.sub(r"(?<![\w.])(ceil|floor|log2|sqrt)\s*\(", r"math.\1(", str(value))


def sides(value: Sides, what: str) -> Json:
    several = value if isinstance(value, (tuple, list)) else [value]
    if not 1 <= len(several) <= 3:
        raise InputError(f"{what} must have one to three sides")
    return {axis: expression(side, what) for axis, side in zip("XYZ", several, strict=False)}


def names_in(expressions: Any) -> set[str]:
    """Of an expression, or of lists and dicts of them."""
    if isinstance(expressions, (dict, list)):
        parts = expressions.values() if isinstance(expressions, dict) else expressions
        return set().union(*map(names_in, parts))
    return set(_NAME.findall(expressions))


def substituted(expressions: Any, meanings: Mapping[str, str]) -> Any:
    """An expression, or lists and dicts of them, with some names replaced."""
    if isinstance(expressions, dict):
        return {key: substituted(one, meanings) for key, one in expressions.items()}
    if isinstance(expressions, list):
        return [substituted(one, meanings) for one in expressions]
    return _NAME.sub(lambda name: meanings.get(name[0], name[0]), expressions)


def typed(name: str, element_bytes: int) -> Json:
    """Takes NumPy's or CUDA's name for a type."""
    name = _RENAMED_TYPES.get(name, name)
    if _PLAIN_TYPE.fullmatch(name):
        return {"Type": name}
    return {"Type": "custom", "TypeSize": element_bytes}


def array_argument(name: str, dtype: np.dtype[Any], memory_type: str = "Vector") -> Json:
    return {"Name": name, "MemoryType": memory_type, **typed(dtype.name, dtype.itemsize)}


def scalar_argument(
    name: str, parameter: _core.Parameter, packed: bytes, value: str | None
) -> Json:
    """A winner holds only for the integers that it was tuned with, if they have a `value`."""
    argument = {"Name": name, "MemoryType": "Scalar", **typed(parameter.type_name, len(packed))}
    if parameter.is_pointer:  # A null pointer.
        return argument | {"Type": "int64", "FillType": "Constant", "FillValue": 0}
    if "int" in argument["Type"] and value is not None:
        return argument | {"FillType": "Constant", "FillValue": value}
    return argument | {"FillType": "BinaryRaw"}


class Files(contextlib.ExitStack):
    """Anonymous files in memory, from which a worker process reads the arguments."""

    def __init__(self) -> None:
        super().__init__()
        self._open: list[_core.MemoryFile] = []
        self.callback(self._open.clear)

    def holding(self, contents: NDArray[Any] | bytes) -> Json:
        array = np.frombuffer(contents, np.uint8) if isinstance(contents, bytes) else contents
        self._open.append(_core.MemoryFile(_core.Array(array)))
        return {"FillType": "BinaryRaw", "DataSource": self._open[-1].path}


def only_at(size: Sequence[int], elements: int) -> str:
    """The `Size` of the caller's own array, which exists at no other size of the problem."""
    same = " and ".join(f"ProblemSize[{i}] == {side}" for i, side in enumerate(size))
    return f"{elements} if {same} else 0"


def reference_argument(name: str, rtol: float, atol: float) -> Json:
    return {
        "TargetName": name,
        "ValidationMethod": "SideBySideRelativeComparison",
        "ValidationThreshold": rtol,
        "AbsoluteThreshold": atol,
    }
