"""Devices, limits as people type them, and the library's contexts."""

from __future__ import annotations

import functools
import numbers
import os
import threading
from collections.abc import Iterable
from datetime import timedelta

from . import _core
from ._errors import InputError

Device = int | str | None
Bytes = int | str | None
Seconds = float | str | timedelta | None


def gpu_count() -> int:
    """The number of NVIDIA GPUs, which is 0 where there is no driver."""
    return _gpu_count()


_gpu_count = functools.cache(_core.gpu_count)


def parse_bytes(size: Bytes) -> int:
    """Gives 0 for no limit."""
    return 0 if size is None else _core.parse_bytes(str(size))


def parse_seconds(time: Seconds) -> float:
    """Gives 0 for no limit."""
    if time is None:
        return 0
    if isinstance(time, timedelta):
        time = time.total_seconds()
    seconds = float(time) if isinstance(time, numbers.Real) else _core.parse_seconds(str(time))
    if not seconds > 0:
        raise InputError(f"a time of {time} is too short: give one above 0")
    return seconds


def choose_device(device: Device, gpus: Iterable[int] = ()) -> int:
    """`gpus` has the device of each array. For host arrays, the default is the current GPU."""
    holder = next((gpu for gpu in gpus if gpu != _core.CPU), None)
    if device is None or str(device) == "cuda":
        if holder is not None:
            return holder
        return _core.current_gpu() if gpu_count() > 0 else _core.CPU if device is None else 0
    chosen = _core.parse_device(str(device).removeprefix("cuda:") or "''")
    if holder is not None and holder != chosen:
        raise InputError(f"an array is on GPU {holder}, and device is {device}: leave that out")
    return chosen


class _Contexts(threading.local):
    """A context serves one thread at a time, so each thread has its own."""

    def __init__(self) -> None:
        self.unlimited: dict[int, _core.Context] = {}
        # A context keeps its last call's buffers, so only that of the latest limit is kept.
        self.limited: dict[int, tuple[int, _core.Context]] = {}


_contexts = _Contexts()
_inherited: list[object] = []


def _forget_contexts() -> None:
    """A forked child lacks their threads, so it can neither use nor destroy them."""
    _inherited.append((_contexts.unlimited, _contexts.limited))
    _contexts.unlimited, _contexts.limited = {}, {}


# OpenMP would wait for ever for the parent's threads too. Both processes start new ones.
os.register_at_fork(before=_core.stop_openmp_threads, after_in_child=_forget_contexts)


def context_on(device: int, memory_limit: Bytes = None) -> _core.Context:
    limit = parse_bytes(memory_limit)
    if limit == 0:
        if device not in _contexts.unlimited:
            _contexts.unlimited[device] = _core.Context(device, 0)
        return _contexts.unlimited[device]
    if device not in _contexts.limited or _contexts.limited[device][0] != limit:
        _contexts.limited[device] = limit, _core.Context(device, limit)
    return _contexts.limited[device][1]


def device_name(device: Device = None) -> str:
    """The name of the device that calls on host arrays use, such as "NVIDIA H200"."""
    return context_on(choose_device(device)).device_name


def release_memory() -> None:
    """Frees the device memory that this thread's calls have kept for the next ones."""
    _contexts.limited.clear()
    for context in _contexts.unlimited.values():
        context.release_memory()
