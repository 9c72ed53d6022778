"""One call of a user's kernel: its arguments beside the kernel's signature, and its references."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _t1
from ._errors import InputError
from ._job import finish
from ._libraries import is_array
from ._operands import Operand
from ._tuning import bytes_of, expected_of


class Call:
    """Arguments that suit the kernel's signature. Arrays are known by their positions."""

    def __init__(
        self, names: Sequence[str], arguments: Sequence[Any], signature: list[_core.Parameter]
    ) -> None:
        self.names = names
        self.arguments = arguments
        self.signature = signature
        self.arrays: dict[int, Operand] = {}
        self.scalars: dict[int, bytes] = {}
        for i, (parameter, argument) in enumerate(zip(signature, arguments, strict=True)):
            if parameter.is_pointer and is_array(argument):
                self.arrays[i] = Operand(argument)
                self.arrays[i].memory.writable = True  # Only a launch writes, and it checks this.
                parameter.require_suitable(self.arrays[i].memory)
            else:
                self.scalars[i] = parameter.pack(argument)
        self.writable = [i for i in self.arrays if not signature[i].is_const]

    def declared(self, meanings: Mapping[str, str], varying: Sequence[int]) -> list[_t1.Json]:
        """The arguments for a T1 document, without their data.

        `meanings` has the integers that are sides of the size.
        """
        declared = []
        for i, (name, parameter) in enumerate(zip(self.names, self.signature, strict=True)):
            if i in self.arrays:
                access = {"AccessType": "ReadOnly" if parameter.is_const else "ReadWrite"}
                declared.append(_t1.array_argument(name, self.arrays[i].dtype) | access)
                continue
            # T1 takes a negative number for a large unsigned one.
            own = str(int.from_bytes(self.scalars[i][:8], "little", signed=True))
            value = None if i in varying else meanings.get(name, own)
            declared.append(_t1.scalar_argument(name, parameter, self.scalars[i], value))
        return declared

    def with_data(self, declared: list[_t1.Json], size: Sequence[int], files: _t1.Files) -> None:
        for i, argument in enumerate(declared):
            if i in self.arrays:
                elements = math.prod(self.arrays[i].shape)
                if elements == 0:
                    raise InputError(f"{self.signature[i].label} is empty: pass None for it")
                argument["Size"] = _t1.only_at(size, elements)
                if argument["AccessType"] == "WriteOnly":
                    argument["FillType"] = "Poison"
                else:
                    argument |= files.holding(self.arrays[i].on_host())
            elif argument["FillType"] == "BinaryRaw":
                argument |= files.holding(self.scalars[i])

    def expected(self, reference: Any) -> dict[int, NDArray[Any]]:
        """The right contents of each output."""
        given = self._run(reference) if callable(reference) else self._by_position(reference)
        if not given:
            raise InputError("the reference gives no output: return the right arrays from it")
        for i in given:
            if i not in self.writable:
                label = self.signature[i].label
                raise InputError(f"{label} has a reference, but the kernel cannot write there")
        return {
            i: expected_of(values, self.arrays[i], self.signature[i].label)
            for i, values in sorted(given.items())
        }

    def _run(self, reference: Any) -> dict[int, Any]:
        # The reference may write in place, so it gets copies of the writable arrays.
        arguments = list(self.arguments)
        for i in self.writable:
            copy = self.arrays[i].new(self.arrays[i].shape)
            self.arrays[i].copy_to(copy)
            arguments[i] = copy.array
        returned = finish(reference(*arguments))
        if returned is not None:
            return self._by_position(returned)
        after = {i: Operand(arguments[i]).to_host() for i in self.writable}
        if len(after) == 1:
            return after
        return {
            i: values
            for i, values in after.items()
            if not np.array_equal(bytes_of(values), bytes_of(self.arrays[i].on_host()))
        }

    def _by_position(self, reference: Any) -> dict[int, Any]:
        if isinstance(reference, Mapping):
            return {self._position(key): values for key, values in reference.items()}
        several = list(reference) if isinstance(reference, (tuple, list)) else [reference]
        if len(several) == len(self.arguments):
            positions: Sequence[int] = range(len(several))
        elif len(several) == len(self.writable):
            positions = self.writable
        else:
            raise InputError(
                f"the reference has {len(several)} arrays, and the kernel can write to "
                f"{[self.names[i] for i in self.writable]}: give a dict by those names"
            )
        return {i: one for i, one in zip(positions, several, strict=True) if one is not None}

    def _position(self, key: int | str) -> int:
        if key in self.names:
            return self.names.index(key)
        if isinstance(key, int) and 0 <= key < len(self.names):
            return key
        raise InputError(f"the reference names {key!r}, and the arguments are {list(self.names)}")
