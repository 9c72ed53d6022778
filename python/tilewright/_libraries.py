"""What differs between the array libraries. None is imported before one of its arrays is seen."""

from __future__ import annotations

import functools
import math
import sys
from typing import Any

import ml_dtypes
import numpy as np

from . import _core
from ._errors import InputError

# NumPy has no letters for these, so they get those of the C++ library.
NARROW_FLOATS: dict[str, np.dtype[Any]] = {
    "B": np.dtype(ml_dtypes.bfloat16),
    "E": np.dtype(ml_dtypes.float8_e4m3fn),
    "F": np.dtype(ml_dtypes.float8_e5m2),
}


@functools.cache
def kind_of(dtype: np.dtype[Any]) -> str:
    """NumPy's letter for a number, "V" for a struct, and "?" for what can only be moved."""
    if dtype.hasobject:
        raise InputError(f"an array of {dtype} holds Python objects: give one of plain data")
    for kind, narrow in NARROW_FLOATS.items():
        if dtype == narrow:
            return kind
    is_known = dtype.kind in "iubfc" or issubclass(dtype.type, np.void)
    return dtype.kind if is_known and dtype.isnative else "?"


class Library:
    """Any library whose arrays support DLPack."""

    is_mutable = True

    def describe(self, array: Any) -> object:
        """A DLPack capsule, DLPack's exchange API, or a tuple that `_core.Array` reads."""
        try:
            return array.__dlpack__(max_version=(1, 0))  # From 1.0 it tells what is read-only.
        except TypeError:
            return array.__dlpack__()

    def current_stream(self, gpu: int) -> int | None:
        """The stream that its next work goes to, or None if it shows none."""
        return None

    def dtype(self, array: Any, memory: _core.Array) -> np.dtype[Any]:
        if isinstance(own := getattr(array, "dtype", None), np.dtype):
            return own
        if memory.kind in NARROW_FLOATS:
            return NARROW_FLOATS[memory.kind]
        is_known = memory.kind != "?" and (memory.kind, memory.element_bytes) != ("c", 4)
        return np.dtype(f"{memory.kind if is_known else 'V'}{memory.element_bytes}")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: np.dtype[Any] | None) -> Any:
        """A new array on the same device, and of the same type unless another is given."""
        if not hasattr(like, "__array_namespace__"):
            raise InputError(f"a new {type(like).__name__} cannot be made: give `out`")
        space = like.__array_namespace__()
        own = like.dtype if dtype is None else getattr(space, dtype.name)
        return space.empty(shape, dtype=own, device=like.device)

    def for_reading(self, array: Any) -> Any:
        """The array as an input of a built-in operation."""
        return array

    def before_writing(self, array: Any) -> None:
        """Called before a built-in operation changes the array."""


class NumPy(Library):
    """DLPack has no structs, and NumPy exports no bfloat16, so its own description is used."""

    def describe(self, array: Any) -> object:
        address, read_only = array.__array_interface__["data"]
        kind = kind_of(array.dtype)
        return address, array.shape, array.strides, array.itemsize, kind, _core.CPU, not read_only

    def empty(self, like: Any, shape: tuple[int, ...], dtype: np.dtype[Any] | None) -> Any:
        return np.empty(shape, like.dtype if dtype is None else dtype)


class CuPy(Library):
    """It has NumPy's types, and so is described as NumPy is."""

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def describe(self, array: Any) -> object:
        memory, kind = array.data, kind_of(array.dtype)
        return memory.ptr, array.shape, array.strides, array.itemsize, kind, memory.device_id, True

    def current_stream(self, gpu: int) -> int | None:
        stream: int = self._cupy.cuda.get_current_stream(gpu).ptr
        return stream

    def empty(self, like: Any, shape: tuple[int, ...], dtype: np.dtype[Any] | None) -> Any:
        with like.device:
            return self._cupy.empty(shape, like.dtype if dtype is None else dtype)


class PyTorch(Library):
    """A tensor's `__dlpack__` alone takes longer than a launch, so its C++ part is called."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._to_dlpack = torch.utils.dlpack.to_dlpack
        # Quicker still, but only recent versions have it.
        self._exchange_api = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)

    def describe(self, array: Any) -> object:
        if array.is_conj() or array.is_neg():  # DLPack cannot describe these lazy views.
            raise InputError("a tensor is a lazy view, from conj(): give an ordinary tensor")
        try:
            # Without storage, the address is only the view's offset from null.
            has_memory = array.data_ptr() != array.storage_offset() * array.itemsize
        except RuntimeError:
            has_memory = False
        if not has_memory and array.numel() > 0:
            raise InputError(
                f"a {type(array).__name__} has no plain memory of its own: it may be sparse, "
                "a meta tensor or a wrapper, or its storage was freed"
            )
        return self._exchange_api or self._to_dlpack(array)

    def current_stream(self, gpu: int) -> int | None:
        stream: int = self._torch._C._cuda_getCurrentRawStream(gpu)
        return stream

    def dtype(self, array: Any, memory: _core.Array) -> np.dtype[Any]:
        # Several 8-bit floats have no letter, and must still be told apart.
        narrow = getattr(ml_dtypes, str(array.dtype).removeprefix("torch."), None)
        return super().dtype(array, memory) if narrow is None else np.dtype(narrow)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: np.dtype[Any] | None) -> Any:
        own = like.dtype if dtype is None else getattr(self._torch, dtype.name, None)
        if own is None:
            raise InputError(f"PyTorch has no type {dtype}: give another, or give `out`")
        return self._torch.empty(shape, dtype=own, device=like.device)

    def for_reading(self, array: Any) -> Any:
        self._require_unwatched(array)
        return array.resolve_conj().resolve_neg()

    def before_writing(self, array: Any) -> None:
        self._require_unwatched(array)
        # So that autograd notices if a tensor which it has saved is overwritten.
        self._torch.autograd.graph.increment_version(array)

    def _require_unwatched(self, array: Any) -> None:
        """Autograd and the tracer would miss the call, and give wrong results later."""
        if array.requires_grad and self._torch.is_grad_enabled():
            raise InputError(
                "a tensor requires a gradient, and autograd cannot follow this call: "
                "pass its detach(), or use torch.no_grad()"
            )
        if self._torch.autograd.forward_ad.unpack_dual(array).tangent is not None:
            raise InputError("a tensor has a tangent, which this call would lose: pass its primal")
        if self._torch.jit.is_tracing():
            raise InputError("torch.jit.trace cannot record this call: make it outside the trace")


class Jax(Library):
    """JAX shows no stream, so a call waits for its arrays, and then for its own work."""

    is_mutable = False

    def __init__(self, jax: Any) -> None:
        self._jax = jax

    def describe(self, array: Any) -> object:
        if isinstance(array, self._jax.core.Tracer):
            raise InputError("an array is being traced by JAX: call this outside jit and grad")
        return array.block_until_ready().__dlpack__()

    def empty(self, like: Any, shape: tuple[int, ...], dtype: np.dtype[Any] | None) -> Any:
        own = like.dtype if dtype is None else dtype
        if self._jax.dtypes.canonicalize_dtype(own) != own:
            raise InputError(f"JAX makes no array of {own} unless jax_enable_x64 is set")
        (device,) = like.devices()
        array = self._jax.numpy.empty(shape, own, device=device)
        # We write into it before anyone else sees it. A single number may be a shared constant.
        return array.copy() if math.prod(shape) == 1 else array


class NewJaxArray:
    """An output that was made for a `jax.ShapeDtypeStruct`, and so may still be written."""

    def __init__(self, wanted: Any, device: Any) -> None:
        numpy = sys.modules["jax"].numpy
        self.array = numpy.zeros(wanted.shape, wanted.dtype, device=device).copy()
        self.shape = self.array.shape

    def __dlpack__(self, **_: object) -> object:
        return self.array.block_until_ready().__dlpack__()


def with_new_jax_arrays(arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], list[Any]]:
    """The arguments with zeros for each `jax.ShapeDtypeStruct`, and those arrays."""
    jax = sys.modules.get("jax")
    if not jax:
        return arguments, []
    device = next((one.device for one in arguments if isinstance(one, jax.Array)), None)
    made = tuple(
        NewJaxArray(one, device) if isinstance(one, jax.ShapeDtypeStruct) else one
        for one in arguments
    )
    return made, [one.array for one in made if isinstance(one, NewJaxArray)]


class _Libraries(dict[type, Library]):
    """By the type of an array."""

    def __missing__(self, cls: type) -> Library:
        if issubclass(cls, np.ma.MaskedArray):
            raise InputError("a masked array would lose its mask: pass its filled()")
        torch, cupy, jax = (sys.modules.get(name) for name in ("torch", "cupy", "jax"))
        if issubclass(cls, np.ndarray):
            library: Library = NumPy()
        elif torch and issubclass(cls, torch.Tensor):
            library = PyTorch(torch)
        elif cupy and issubclass(cls, cupy.ndarray):
            library = CuPy(cupy)
        elif jax and issubclass(cls, (jax.Array, jax.core.Tracer)):
            library = Jax(jax)
        elif hasattr(cls, "__dlpack__"):
            library = Library()
        else:
            convert = "its toarray()" if hasattr(cls, "toarray") else "numpy.asarray"
            raise TypeError(
                f"a {cls.__name__} is no array that supports DLPack: convert it with {convert}"
            )
        self[cls] = library
        return library


class _ArrayTypes(dict[type, bool]):
    def __missing__(self, cls: type) -> bool:
        self[cls] = hasattr(cls, "__dlpack__") and not issubclass(cls, np.generic)
        return self[cls]


LIBRARIES = _Libraries()
_ARRAY_TYPES = _ArrayTypes()
_core.set_libraries(LIBRARIES, _ARRAY_TYPES)


def is_array(value: object) -> bool:
    return _ARRAY_TYPES[type(value)]
