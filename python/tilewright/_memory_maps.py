"""Two memory maps of one file overlap, though their addresses do not."""

from __future__ import annotations

import bisect
from pathlib import Path
from typing import Any, NamedTuple

from . import _core
from ._errors import InputError
from ._operands import Operand


class _Mapped(NamedTuple):
    path: str
    identity: tuple[str, str]  # The file's device and inode.
    is_shared: bool  # Whether a write reaches the file.
    origin: int  # The address at which the file's first byte would lie.
    first: int  # These two are offsets in the file.
    end: int


def _may_be_mapped(operand: Operand) -> bool:
    on_host = operand.memory.gpu == _core.CPU and 0 not in operand.shape
    return on_host and not operand.library.has_allocated(operand.array)


def _mapped(operand: Operand, maps: list[str]) -> _Mapped | None:
    """`maps` has the lines of /proc/self/maps, which are in order of address."""
    memory = operand.memory
    spans = [(side - 1) * step for side, step in zip(memory.shape, memory.strides, strict=True)]
    lowest = memory.address + sum(span for span in spans if span < 0)
    after = bisect.bisect(maps, lowest, key=lambda line: int(line.partition("-")[0], 16))
    addresses, mode, offset, device, inode, *name = maps[after - 1].split(maxsplit=5)
    start, end = (int(one, 16) for one in addresses.split("-"))
    path = "".join(name)
    # Pinned memory may be mapped from a device, whose offsets mean nothing.
    if not start <= lowest < end or inode == "0" or path.startswith("/dev/nvidia"):
        return None
    origin = start - int(offset, 16)
    first = lowest - origin
    reach = sum(map(abs, spans)) + memory.element_bytes
    return _Mapped(path, (device, inode), mode.endswith("s"), origin, first, first + reach)


def require_apart_in_files(out: Operand, *inputs: Operand) -> None:
    """Views of a single map are left to the library, which sees their addresses."""
    suspects = list(filter(_may_be_mapped, inputs))
    if not suspects or not _may_be_mapped(out):
        return
    maps = Path("/proc/self/maps").read_text(errors="replace").removesuffix("\n").split("\n")
    written = _mapped(out, maps)
    if written is None or not written.is_shared:
        return
    for read in filter(None, (_mapped(one, maps) for one in suspects)):
        is_twin = read.identity == written.identity and read.origin != written.origin
        if is_twin and read.first < written.end and written.first < read.end:
            raise InputError(
                f"an output and another array both map {read.path}: write to another file"
            )


def require_arguments_apart(outputs: list[Any], inputs: list[Any]) -> None:
    """The same for the arrays of a user's kernel."""
    operands = [Operand(one) for one in outputs + inputs]
    for out in operands[: len(outputs)]:
        require_apart_in_files(out, *(one for one in operands if one is not out))
