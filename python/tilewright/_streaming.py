"""How a kernel's grid touches its arrays, so that it can run on arrays larger than the GPU."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from . import _t1
from ._errors import InputError

Reduce = Literal["sum", "min", "max"]


class Split(NamedTuple):
    """The array is rows of `row_size` elements, and work on row i touches i - halo to i + halo.

    Both may be expressions of the size. An array with a halo is only read. With `write_only`, the
    kernel writes every element and reads none first, so the array is not uploaded.
    """

    row_size: int | str = 1
    halo: int | str = 0
    write_only: bool = False


class SplitGrid(NamedTuple):
    """Block b along `axis`, which is "x", "y" or "z", works on the rows from `b * rows_per_block`.

    That may be an expression of the parameters.
    """

    axis: str
    rows_per_block: int | str


class Streaming:
    """The declarations, with the keys that T1 has for them."""

    def __init__(
        self,
        split: Mapping[str, Split] | None,
        reduce: Mapping[str, Reduce] | None,
        grid: SplitGrid | None,
    ) -> None:
        if (split or reduce or grid) and not (split and grid):
            raise InputError("a kernel that is streamed needs both its split and its split_grid")
        if grid and not (isinstance(grid, tuple) and len(grid) == 2):
            raise InputError('split_grid must be like tw.SplitGrid("y", "BLOCK_Y")')
        self.grid = grid and {
            "Axis": str(grid[0]).upper(),
            "RowsPerBlock": _t1.expression(grid[1], "rows_per_block"),
        }
        self.rows: _t1.Json = {}  # Each array's Split, which may use the arguments' names.
        self.other_keys: dict[str, _t1.Json] = {}
        for name, one in (split or {}).items():
            if not isinstance(one, Split):
                raise InputError(f'the split of {name} must be like tw.Split("width", halo=1)')
            row_size, halo = (_t1.expression(part, "a split") for part in one[:2])
            self.rows[name] = {"RowSize": row_size, "Halo": halo}
            access = "WriteOnly" if one.write_only else "ReadOnly" if one.halo != 0 else None
            self.other_keys[name] = {"AccessType": access} if access else {}
        for name, how in (reduce or {}).items():
            self.other_keys.setdefault(name, {})["Reduce"] = how

    def declare(self, arguments: list[_t1.Json], meanings: Mapping[str, str]) -> None:
        arrays = {one["Name"]: one for one in arguments if one["MemoryType"] == "Vector"}
        for name, keys in self.other_keys.items():
            if name not in arrays:
                raise InputError(f"{name} is split or reduced, and the arrays are {list(arrays)}")
            arrays[name] |= keys
            if name in self.rows:
                arrays[name]["Split"] = _t1.substituted(self.rows[name], meanings)
