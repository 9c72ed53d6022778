"""What the tuning of kernels and of callables share: spaces, budgets and references."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._contexts import Seconds, parse_seconds
from ._errors import InputError
from ._libraries import NARROW_FLOATS, is_array, kind_of
from ._operands import Operand

Params = Mapping[str, Iterable[Any]]

# These are the library's, for a kernel that is compared with its default configuration.
_RELATIVE_TOLERANCES = {
    np.dtype("f2"): 1e-2,
    np.dtype("f4"): 1e-4,
    np.dtype("f8"): 1e-9,
    np.dtype("c8"): 1e-4,
    np.dtype("c16"): 1e-9,
    NARROW_FLOATS["B"]: 2e-2,
    NARROW_FLOATS["E"]: 1 / 8,
    NARROW_FLOATS["F"]: 1 / 4,
}
_MOST_VALUES = 100_000


def listed(params: Params | None) -> dict[str, list[Any]]:
    """Each parameter's values, with NumPy's numbers as Python's."""
    lists: dict[str, list[Any]] = {}
    for name, values in (params or {}).items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"the parameter {name} needs a list of values, such as [{values!r}]")
        first = zip(values, range(_MOST_VALUES + 1), strict=False)
        lists[name] = [one.item() if isinstance(one, np.generic) else one for one, _ in first]
        if not 0 < len(lists[name]) <= _MOST_VALUES:
            raise InputError(f"the parameter {name} needs from 1 to {_MOST_VALUES} values")
    return lists


def options_for(
    time_budget: Seconds, max_evaluations: int | None, fresh: bool
) -> _core.TuneOptions:
    options = _core.TuneOptions()
    options.fresh = bool(fresh)
    options.time_budget = parse_seconds(time_budget)
    if max_evaluations is not None:
        if operator.index(max_evaluations) < 1:
            raise InputError(f"max_evaluations is {max_evaluations}: give 1 or more, or None")
        options.max_evaluations = max_evaluations
    return options


def on_host(value: Any) -> NDArray[Any]:
    """A copy of an array of any library, or of a number."""
    return Operand(value).to_host() if is_array(value) else np.array(value)


def expected_of(reference: Any, output: Operand, name: str) -> NDArray[Any]:
    """The reference on the host, with the output's shape and type."""
    values = on_host(reference)
    # Kernels often take a matrix as a flat array, but a matrix of another shape is a mistake.
    is_flat = min(values.ndim, len(output.shape)) <= 1 and values.size == np.prod(output.shape)
    if values.shape != output.shape and not is_flat:
        raise InputError(
            f"the reference for {name} has the shape {values.shape}, and not {output.shape}"
        )
    if values.dtype != output.dtype:
        kinds = kind_of(values.dtype), kind_of(output.dtype)
        fault = f"the reference for {name} has values of {values.dtype} that {output.dtype} lacks"
        if {"V", "?"} & set(kinds) or (kinds[0] == "c" and kinds[1] != "c"):
            raise InputError(fault)
        with np.errstate(invalid="ignore"):
            converted = values.astype(output.dtype)
        if kinds[1] in "iub" and not np.array_equal(converted, values):
            raise InputError(fault)
        values = converted
    return values.reshape(output.shape)


def tolerances(
    expected: NDArray[Any], rtol: float | None, atol: float | None
) -> tuple[float, float]:
    """Fills in what was not given. Integers and structs must be equal, and so get 0 for both.

    A sum that nearly cancels has a small value and an ordinary rounding error. So the absolute
    tolerance is the relative one of a typical output: the median, which no outlier can raise.
    """
    for name, given in (("rtol", rtol), ("atol", atol)):
        if given is not None and not 0 <= given < np.inf:
            raise InputError(f"{name} is {given}: give a number from 0 up")
    if expected.dtype not in _RELATIVE_TOLERANCES:
        return 0, 0
    usual = _RELATIVE_TOLERANCES[expected.dtype]
    relative = usual if rtol is None else float(rtol)
    if atol is not None:
        return relative, float(atol)
    sample = expected.reshape(-1)
    if sample.size > 100_000:
        sample = sample[np.random.default_rng(0).integers(sample.size, size=100_000)]
    sizes = np.abs(sample.astype(np.complex128))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return relative, relative * float(np.median(sizes)) if sizes.size else 0


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    """Of a dense array, whatever its type."""
    return array.reshape(-1).view(np.uint8)
