"""A Python callable and its space, as the tuner runs it."""

from __future__ import annotations

import functools
import itertools
import math
import re
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ._errors import InputError
from ._fingerprint import Fingerprint
from ._operands import as_shape
from ._results import Record
from ._tuning import Params, listed

Condition = str | Callable[[Record], object]

_MATH = {name: getattr(math, name) for name in ("ceil", "floor", "log2", "sqrt")} | {"math": math}


def finish(result: Any) -> Any:
    """JAX may start its work after a call has returned, so its arrays are waited for."""
    if result is not None and (jax := sys.modules.get("jax")):
        jax.block_until_ready(result)
    return result


def reason_of(error: Exception) -> str:
    """One line. A compiler's message, as Triton's, ends with its cause."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [""]
    text = lines[0] if len(lines) == 1 else f"{lines[0]} ... {lines[-1]}"
    return f"{type(error).__name__}: {text}".encode(errors="replace").decode()


def _as_function(condition: Condition) -> Callable[[Record], object]:
    if callable(condition):
        return condition
    code = compile(condition.strip(), "a condition", "eval")
    return lambda config: eval(code, _MATH | config)


def _name_of(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__).strip("<>")


class Job:
    """The bindings read `name`, `size`, `space` and `version`, and call `allowed` and `run`.

    The store holds whole numbers, so a parameter with other values is stored by their positions.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        params: Params,
        conditions: Condition | Sequence[Condition],
        name: str | None,
        size: int | Sequence[int] | None,
        version: str | None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"a {type(function).__name__} cannot be called: give a function")
        self.function = function
        self.latest: list[Any] = []  # What the last run returned, until it is collected.
        self.before_each_configuration: Callable[[], None] | None = None
        self._last_run: Record | None = None
        self.name = re.sub(r"[^\w.-]", "_", name or _name_of(function), flags=re.ASCII)
        several = (
            [conditions] if isinstance(conditions, str) or callable(conditions) else conditions
        )
        self._conditions = [_as_function(condition) for condition in several]

        self._values: dict[str, dict[int, Any]] = {}
        by_position = {}
        for key, values in listed(params).items():
            if all(isinstance(one, int) and abs(one) < 2**63 for one in values):
                self._values[key] = {int(one): one for one in values}
            else:
                self._values[key] = dict(enumerate(values))
                by_position[key] = values
        self.space = [(key, list(values)) for key, values in self._values.items()]

        code = Fingerprint(function, by_position)
        self.size = code.size if size is None else as_shape(size)
        self._unknown = code.unknown if version is None else None
        if version is not None:
            self.version = f"{version} {code.arrays} {Fingerprint(by_position).hex()}"
        else:
            # If the hash could miss a change, a random version keeps old results from being reused.
            self.version = uuid.uuid4().hex if code.unknown else code.hex()

    def require_known_version(self) -> None:
        if self._unknown:
            raise InputError(
                f"{self.name} uses a {self._unknown}, in which a change would go unseen: "
                "give the same `version` here and to `tune`"
            )

    def values_of(self, stored: Record) -> Record:
        return {key: values[stored[key]] for key, values in self._values.items()}

    def allowed(self, stored: Record) -> bool:
        config = self.values_of(stored)
        return all(condition(config) for condition in self._conditions)

    def configurations(self) -> Iterator[Record]:
        """Those that are allowed, from the default on."""
        points = itertools.islice(itertools.product(*self._values.values()), 1_000_000)
        stored = (dict(zip(self._values, point, strict=True)) for point in points)
        return (self.values_of(one) for one in stored if self.allowed(one))

    def run(self, stored: Record) -> str | None:
        """Returns why it failed, if it did. Ctrl-C is no failure, and ends the tuning."""
        self.latest.clear()
        # A configuration's first run in a row is a check or a warm-up, and is never timed.
        if self.before_each_configuration and stored != self._last_run:
            self._last_run = stored
            self.before_each_configuration()
        try:
            self.latest.append(finish(self.function(**self.values_of(stored))))
        except Exception as error:
            return reason_of(error)
        return None
