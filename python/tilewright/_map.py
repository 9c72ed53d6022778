"""A CUDA function on each element of an array."""

from __future__ import annotations

import functools
import operator
import os
from typing import Any

import numpy as np
from numpy.lib.format import dtype_to_descr
from numpy.typing import DTypeLike

from . import _core
from ._contexts import Bytes, Device, choose_device, context_on
from ._errors import InputError
from ._libraries import NARROW_FLOATS
from ._operands import Operand, is_dense, laid_out, written_as
from ._sources import Source, is_text


@functools.lru_cache(maxsize=256)
def _compiled(text: bytes, path: bytes, device: int, _headers: str) -> _core.CompiledMap:
    return _core.CompiledMap(context_on(device), text, path)


def _compile(function: Source, device: int) -> _core.CompiledMap:
    if is_text(function):
        text, path = str(function).encode(), os.fsencode(os.path.abspath("map.cu"))
    else:
        path = os.fsencode(os.path.abspath(os.path.expanduser(function)))
        text = _core.read_source(path)
    # A header may have been edited since the last call.
    headers = _core.hash_with_headers(text, path) if b"include" in text else ""
    return _compiled(text, path, device, headers)


def _elements(array: Operand, element_bytes: int, name: str) -> tuple[tuple[int, ...], str]:
    """The shape and the type of an array's elements, which may be its rows, as for float3."""
    shape, dtype = array.shape, array.dtype
    if dtype.itemsize == element_bytes:
        return shape, "bfloat16" if dtype == NARROW_FLOATS["B"] else repr(dtype_to_descr(dtype))
    if shape and shape[-1] * dtype.itemsize == element_bytes:
        return shape[:-1], repr([("row", dtype_to_descr(dtype), shape[-1:])])
    raise InputError(
        f"{name} has elements of {dtype.itemsize} bytes, {dtype}, and the function's have "
        f"{element_bytes}: make the two types agree, padding included"
    )


def _scalar(value: Any) -> int | float:
    return operator.index(value) if hasattr(value, "__index__") else float(value)


def map(
    function: Source,
    a: Any,
    *arguments: float,
    out: Any = None,
    dtype: DTypeLike | None = None,
    memory_limit: Bytes = None,
    device: Device = None,
) -> Any:
    """Computes `out[i] = map(a[i], i, *arguments)`. It needs a GPU.

    Args:
        function: CUDA source, or its file, that defines
            `__device__ Out map(In element, long long index, ...)`. The index is row-major.
        a: An array of `In`. For a struct, that is a structured array, or one whose last axis holds
            the fields.
        arguments: Up to eight numbers, for the parameters after the index.
        out: Where to write. It must not overlap `a`.
        dtype: The result's type, if `Out` is a struct and there is no `out`. A type such as
            `("f4", 3)` adds a last axis.
        memory_limit, device: As for `transpose`.

    Returns:
        `out`, or else a new array of the library of `a`, on its device.
    """
    source = Operand.input(a)
    given = [] if out is None else [Operand.output(out)]
    chosen = choose_device(device, [one.memory.gpu for one in (source, *given)])
    compiled = _compile(function, chosen)
    shape, in_type = _elements(source, compiled.in_bytes, "the input")
    if given:
        result = given[0]
    elif dtype is None and not compiled.result_type:
        raise InputError("the function returns a struct: give its fields in `dtype`, or give `out`")
    else:
        element = np.dtype(compiled.result_type if dtype is None else dtype)
        result = source.new(shape + element.shape, element.base)
    out_shape, out_type = _elements(result, compiled.out_bytes, "the output")
    if out_shape != shape:
        raise InputError(f"the output has {out_shape} elements, and the input has {shape}")
    compiled.require_types(in_type, out_type)

    context, source = context_on(chosen, memory_limit), laid_out(source, is_dense)
    with written_as(result, is_dense) as dense:
        compiled.run(context, source.memory, dense.memory, [_scalar(one) for one in arguments])
    return result.array
