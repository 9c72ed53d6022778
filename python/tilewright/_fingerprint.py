"""Hashes the code that a callable runs, so that it never gets the results of other code."""

from __future__ import annotations

import dis
import enum
import functools
import hashlib
import math
import os
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._libraries import is_array

_PLAIN = (type(None), int, float, complex, str, bytes, range, slice, enum.Enum, os.PathLike)
_MOST_OBJECTS = 5000


def _installed_package(module_name: str | None) -> str | None:
    """The name and the version of the module's package, unless that is the user's own code."""
    name = (module_name or "__main__").partition(".")[0]
    if name == "__main__":  # Its file may be that of a launcher, such as a debugger's.
        return None
    if name in sys.stdlib_module_names:
        return name
    package = sys.modules.get(name)
    folders = (getattr(package, "__file__", None) or "").split(os.sep)
    if {"site-packages", "dist-packages"}.isdisjoint(folders) and name != "tilewright":
        return None
    return f"{name} {getattr(package, '__version__', '')}"


def _codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes_in(constant)


class Fingerprint:
    """A hash of a function, and of the functions, constants and arrays' types that it names.

    Attributes:
        arrays: The library, type and shape of each array that it reaches.
        size: The shape of the largest.
        unknown: The type of an object whose behaviour the hash does not cover, if there is one.
    """

    def __init__(self, *roots: object) -> None:
        self.arrays: list[str] = []
        self.size: tuple[int, ...] = (1,)
        self.unknown: str | None = None
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}  # Holding an object keeps its id unique.
        self._pending: list[tuple[object, tuple[str, ...]]] = [(roots, ())]
        while self._pending and len(self._seen) < _MOST_OBJECTS:
            self._visit(*self._pending.pop())
        if self._pending:
            self.unknown = "very large collection"

    def hex(self) -> str:
        return self._hash.hexdigest()

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _follow(self, *values: object, names: tuple[str, ...] = ()) -> None:
        self._pending += [(value, names) for value in values]

    def _visit(self, value: Any, names: tuple[str, ...]) -> None:
        """`names` are those that the code around the value uses, which may be its attributes."""
        if isinstance(value, (*_PLAIN, np.dtype, np.generic, types.EllipsisType)):
            return self._note(value)
        if isinstance(value, types.ModuleType):
            return self._visit_module(value, names)
        if id(value) in self._seen:
            return self._note("again", self._seen[id(value)][0])
        self._seen[id(value)] = len(self._seen), value
        self._note(type(value).__name__)
        if is_array(value):
            self._visit_array(value)
        elif isinstance(value, (tuple, list)):
            self._note(len(value))
            self._follow(*value, names=names)
        elif isinstance(value, (set, frozenset)):
            self._follow(sorted(value, key=repr))
        elif isinstance(value, dict):
            self._follow(list(value.items()), names=names)
        elif isinstance(value, types.CodeType):
            self._note(value.co_code, value.co_names, value.co_varnames)
            self._follow(value.co_consts)
        elif isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, types.MethodType):
            self._follow(value.__func__, value.__self__)
        elif isinstance(value, functools.partial):
            self._follow(value.func, value.args, value.keywords)
        else:
            self._visit_object(value)
        return None

    def _visit_array(self, array: Any) -> None:
        shape = tuple(map(int, array.shape))
        strides = array.stride() if hasattr(array, "stride") else getattr(array, "strides", None)
        place = str(getattr(array, "device", "")).partition(":")[0]
        self.arrays.append(f"{type(array).__name__} {array.dtype} {shape} {strides} {place}")
        self._note(self.arrays[-1])
        if math.prod(shape) > math.prod(self.size):
            self.size = shape

    def _visit_module(self, module: types.ModuleType, names: tuple[str, ...]) -> None:
        package = _installed_package(module.__name__)
        self._note(module.__name__, package)
        if package is None:
            # Each name is used once on the way down, since modules may import each other.
            for name in (name for name in names if name in vars(module)):
                self._follow(vars(module)[name], names=tuple(n for n in names if n != name))

    def _visit_function(self, function: types.FunctionType) -> None:
        codes = list(_codes_in(function.__code__))
        names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
        for cell in function.__closure__ or ():
            try:
                self._follow(cell.cell_contents, names=names)
            except ValueError:
                self._note("a variable that is not set yet")
        # A decorator's wrapper has the module name of what it wraps, but its own globals.
        if package := _installed_package(function.__globals__.get("__name__")):
            return self._note(package, function.__qualname__)
        for code in codes:
            self._visit_imports(code, names)
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        code_and_defaults = function.__code__, function.__defaults__, function.__kwdefaults__
        return self._follow(*code_and_defaults, used, vars(function), names=names)

    def _visit_imports(self, code: types.CodeType, names: tuple[str, ...]) -> None:
        """Follows the imports in a function's body, whose modules are not among its globals."""
        for instruction in dis.get_instructions(code):
            if instruction.opname != "IMPORT_NAME":
                continue
            if module := sys.modules.get(instruction.argval):
                self._follow(module, names=names)
            else:
                self.unknown = self.unknown or "module that it imports itself"

    def _visit_object(self, value: Any) -> None:
        owner = _installed_package(type(value).__module__)
        if owner and owner.startswith("triton ") and hasattr(value, "cache_key"):
            self._note(owner, value.cache_key)  # Triton's hash of a kernel and all that it calls.
        elif owner and hasattr(value, "__wrapped__"):
            self._note(owner)
            self._follow(value.__wrapped__)
        elif owner and type(value).__name__ in ("dtype", "device", "ufunc"):
            self._note(owner, str(value))
        elif isinstance(value, types.BuiltinFunctionType):
            self._note(_installed_package(value.__module__), value.__qualname__)
            self._follow(value.__self__)
        elif isinstance(value, type) and (package := _installed_package(value.__module__)):
            self._note(package, value.__qualname__)
        else:
            self.unknown = self.unknown or getattr(value, "__name__", type(value).__name__)
