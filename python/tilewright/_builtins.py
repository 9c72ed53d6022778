"""Transposes, GEMM and pinned arrays."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, Literal, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._contexts import Bytes, Device, choose_device, context_on
from ._errors import InputError
from ._libraries import NARROW_FLOATS, kind_of
from ._operands import Operand, as_shape, context_for, laid_out, written_as

In = TypeVar("In")
Out = TypeVar("Out")

_GEMM_TYPES = (np.dtype("f4"), np.dtype("f8"), np.dtype("f2"), NARROW_FLOATS["B"])


def _order_of(axes: Sequence[int] | None, count: int) -> list[int]:
    if axes is None:
        return list(reversed(range(count)))
    if not isinstance(axes, Iterable):
        raise TypeError(f"axes is {axes!r}: give the new order of all axes, such as (1, 0)")
    order = [axis + count if axis < 0 else axis for axis in map(operator.index, axes)]
    if sorted(order) != list(range(count)):
        raise InputError(f"the axes {tuple(axes)} do not name each of the array's {count} once")
    return order


@overload
def transpose(
    a: In,
    axes: Sequence[int] | None = None,
    out: None = None,
    memory_limit: Bytes = None,
    *,
    device: Device = None,
) -> In: ...
@overload
def transpose(
    a: object,
    axes: Sequence[int] | None = None,
    out: Out = ...,
    memory_limit: Bytes = None,
    *,
    device: Device = None,
) -> Out: ...
def transpose(
    a: object,
    axes: Sequence[int] | None = None,
    out: object = None,
    memory_limit: Bytes = None,
    *,
    device: Device = None,
) -> Any:
    """Copies `a` with its axes reordered, bit for bit.

    Args:
        a: An array of any type, or any view of one, on the host or on a GPU.
        axes: As in `numpy.transpose`. By default they are reversed.
        out: Where to write. It must not overlap `a`.
        memory_limit: The device memory that the call may allocate beside its arrays, in bytes or
            as in "256MiB". Arrays on the host are streamed through it.
        device: For arrays on the host, a GPU's number or "cpu". By default it is the current GPU,
            or the CPU where there is none.

    Returns:
        `out`, or else a new row-major array of the library of `a`, on its device.
    """
    source = Operand.input(a)
    order = _order_of(axes, len(source.shape))
    result = source.result(out, tuple(source.shape[axis] for axis in order))
    context = context_for([source, result], device, memory_limit)
    _core.permute(context, source.memory, result.memory, order)
    return result.array


def _real(name: str, value: float) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} is {value!r}: give a real number") from None


def _require_factors(a: Operand, b: Operand) -> None:
    if len(a.shape) != 2 or len(b.shape) != 2 or a.shape[1] != b.shape[0]:
        has_vector = 1 in (len(a.shape), len(b.shape))
        cure = ": give a vector as v[None, :] or v[:, None]" if has_vector else ""
        raise InputError(f"the shapes {a.shape} and {b.shape} are not (m, k) and (k, n){cure}")
    if a.dtype != b.dtype or a.dtype not in _GEMM_TYPES:
        order = "" if a.dtype.isnative and b.dtype.isnative else ", in the native byte order"
        raise InputError(
            f"a is of {a.dtype} and b of {b.dtype}: "
            f"make both float32, float64, float16 or bfloat16{order}"
        )


def gemm(
    a: Any,
    b: Any,
    out: Any = None,
    memory_limit: Bytes = None,
    *,
    alpha: float = 1,
    beta: float = 0,
    math: Literal["strict", "split"] = "strict",
    device: Device = None,
) -> Any:
    """Computes `alpha * a @ b + beta * out`.

    Args:
        a, b: Matrices of one type: float32, float64, float16 or bfloat16. The 16-bit types are
            summed in float32. A view is copied only if neither its rows nor its columns are
            contiguous.
        out: Where to write. It is read only if `beta` is not 0, and must not overlap `a` or `b`.
        memory_limit, device: As for `transpose`.
        math: For float32, "strict" uses the FMA units. "split" uses tensor cores where it can,
            with each number split into a high and a low part. Other types ignore it.

    Returns:
        `out`, or else a new array of the library of `a`, on its device.
    """
    left, right = Operand.input(a), Operand.input(b)
    _require_factors(left, right)
    if math not in ("strict", "split"):
        raise InputError(f'math is {math!r}: use "strict" or "split"')
    alpha, beta = _real("alpha", alpha), _real("beta", beta)
    if out is None and beta != 0:
        raise InputError("beta scales what `out` holds: give `out`, or leave beta at 0")
    result = left.result(out, (left.shape[0], right.shape[1]))
    context = context_for([left, right, result], device, memory_limit)
    left, right = laid_out(left, _core.is_matrix), laid_out(right, _core.is_matrix)
    with written_as(result, _core.is_matrix, is_read=beta != 0) as c:
        _core.gemm(context, left.memory, right.memory, c.memory, alpha, beta, math == "split")
    return result.array


def pinned(
    shape: int | Sequence[int], dtype: DTypeLike = np.float32, *, device: Device = None
) -> NDArray[Any]:
    """A NumPy array of zeros in pinned (page-locked) memory, which copies at PCIe's full speed.

    Where there is no GPU, it is ordinary memory.
    """
    sides = as_shape(shape)
    element = np.dtype(dtype)
    kind_of(element)  # It refuses Python objects.
    count = prod(sides) * element.itemsize
    if min(sides, default=0) < 0 or count >= 2**63:
        raise InputError(f"an array cannot have the shape {sides}")
    return np.ndarray(sides, element, _core.pinned_bytes(context_on(choose_device(device)), count))
