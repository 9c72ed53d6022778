"""Tuning your own CUDA kernel, and launching the winner."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _t1
from ._call import Call
from ._contexts import Bytes, Device, Seconds, choose_device, context_on, parse_bytes, parse_seconds
from ._errors import Error, InputError
from ._libraries import NewJaxArray, is_array, with_new_jax_arrays
from ._operands import Operand
from ._progress import ShowProgress, showing
from ._results import Record, TuneResult
from ._sources import Source
from ._spec import Size, Spec
from ._streaming import Reduce, Split, SplitGrid, Streaming
from ._tuning import Params, on_host, options_for, tolerances


class Kernel:
    """A CUDA kernel and its search space. Calling it launches the best configuration that is known.

    Expressions are Python's, of the parameters and of the kernel's integer arguments, as in
    `"ceil(n / (BLOCK * ITEMS))"`. They may also use `ProblemSize[i]` for a side of `size`, and the
    grid may use `Multiprocessors`.

    Args:
        source: CUDA source, or its file.
        name: The `__global__` function, if there are several. A template's name has its arguments,
            as in "scale<float, ITEMS>".
        params: The values of each macro: numbers, or texts such as types. The first of each is the
            default.
        block: Threads, in up to three dimensions.
        grid: Blocks, in up to three dimensions. By default there is a thread for each element of
            `size`.
        size: What a winner is filed under: up to three numbers or names of integer arguments, or a
            function of the arguments that gives the numbers. By default it is the arguments that
            the expressions name, or else the length of the largest array.
        varying: Names of integer arguments that may change freely, such as a seed. A winner holds
            only while every other integer, apart from the size, is as it was when it was tuned.
        conditions: Expressions that must hold.
        shared_bytes: Dynamic shared memory.
        cluster: The blocks of a thread block cluster.
        cooperative: For blocks that wait for each other. A `grid.sync()` needs no such flag.
        constants: An array for each `__constant__` variable, by its name.
        options: For the compiler, as nvcc takes them.
        split: For streaming, a `Split` for each large array, by its name.
        split_grid: For streaming, the side of the grid that runs along those arrays' rows.
        reduce: For streaming, "sum", "min" or "max" for each small output that all blocks add to.
        flops, bytes: The work of one launch, for the report's rate and ceiling.
    """

    def __init__(
        self,
        source: Source,
        name: str | None = None,
        params: Params | None = None,
        *,
        block: _t1.Sides,
        grid: _t1.Sides | None = None,
        size: Size | None = None,
        varying: str | Sequence[str] = (),
        conditions: str | Sequence[str] = (),
        shared_bytes: _t1.Expression = 0,
        cluster: _t1.Sides | None = None,
        cooperative: bool = False,
        constants: Mapping[str, Any] | None = None,
        options: str | Sequence[str] = (),
        split: Mapping[str, Split] | None = None,
        split_grid: SplitGrid | None = None,
        reduce: Mapping[str, Reduce] | None = None,
        flops: _t1.Expression | None = None,
        bytes: _t1.Expression | None = None,
    ) -> None:
        self._spec = spec = Spec(source, name, params, options)
        spec.set_geometry(block, grid, size, shared_bytes, cluster, cooperative)
        spec.set_conditions(conditions)
        spec.set_work(flops, bytes)
        spec.streaming = Streaming(split, reduce, split_grid)
        self._constants = {key: _constant(key, values) for key, values in (constants or {}).items()}
        self._computes_size = callable(size)
        self._varying = spec.positions_of_varying(varying)
        self._launcher = self._new_launcher()

    @property
    def name(self) -> str:
        """That of the `__global__` function."""
        return self._spec.name

    def __call__(self, *arguments: Any, memory_limit: Bytes = None) -> Any:
        """Launches the winner that holds for these arguments, or else the default configuration.

        An array must be contiguous and of its pointer's type, and None is a null pointer. A number
        is converted if it fits. The launch is enqueued on the arrays' current stream.

        With an array on the host, the call returns when it is done. The arrays are streamed within
        `memory_limit` if the kernel has a `split`, and are otherwise copied whole.

        JAX's arrays cannot be written, so pass a `jax.ShapeDtypeStruct` for such an output.

        Returns:
            None, or else the new array for that struct, or a tuple of them if there are several.
        """
        size = self._spec.size_of(arguments) if self._computes_size else ()
        limit = 0 if memory_limit is None else parse_bytes(memory_limit)
        if self._launcher.launch(arguments, size, limit):
            return None
        arguments, made = with_new_jax_arrays(arguments)
        while not self._launcher.launch(arguments, size, limit):
            self._load(arguments, size)
        return made[0] if len(made) == 1 else tuple(made) or None

    def parameters_for(self, *arguments: Any) -> Record:
        """The configuration that a launch with these arguments uses, unless it is streamed."""
        size = self._spec.size_of(arguments) if self._computes_size else ()
        arguments, _ = with_new_jax_arrays(arguments)
        while (config := self._launcher.config(arguments, size)) is None:
            self._load(arguments, size)
        return self._spec.values_of(config)

    def tune(
        self,
        *arguments: Any,
        reference: Any = None,
        rtol: float | None = None,
        atol: float | None = None,
        unchecked: bool = False,
        time_budget: Seconds = None,
        max_evaluations: int | None = None,
        fresh: bool = False,
        timeout: Seconds = 60,
        memory_limit: Bytes = None,
        progress: ShowProgress = True,
        device: Device = None,
    ) -> TuneResult:
        """Finds the fastest right configuration for these arguments, and adds it to the store.

        It works on copies in another process, so the arrays stay as they are, and a kernel that
        faults or hangs does no harm. Each run starts from the arrays' present contents.

        Args:
            arguments: As for a launch. If the kernel has a `split` and an array is on the host, it
                is tuned streamed, together with the size of its slabs and the number of streams.
            reference: The right outputs: one for each pointer that is not const, or a dict by the
                arguments' names, or a list with None for each other argument. It may also be a
                function of the arguments that returns those, or that writes them in place. Without
                one, the default configuration gives them, unless it is outvoted.
            rtol, atol, unchecked, time_budget, max_evaluations, fresh, progress: As for `tune`.
            timeout: For one configuration.
            memory_limit: For such streaming.
            device: For arrays on the host, a GPU's number.

        Raises:
            Error: Every configuration failed.
            InputError: The arguments do not suit the kernel, or the check could never fail.
        """
        options = options_for(time_budget, max_evaluations, fresh)
        options.timeout = parse_seconds(timeout) or 1e6
        arguments, _ = with_new_jax_arrays(arguments)
        arguments = tuple(one.array if isinstance(one, NewJaxArray) else one for one in arguments)
        gpu, call, document = self._describe(arguments, device)
        host_arrays = [one.memory for one in call.arrays.values() if one.memory.gpu == _core.CPU]
        streamed = host_arrays if self._spec.streaming.grid else []
        if memory_limit is not None and not streamed:
            raise InputError("memory_limit is for a kernel with a split, on arrays on the host")
        context = context_on(gpu, memory_limit)
        kernel = document["KernelSpecification"]
        declared = kernel["Arguments"][: len(arguments)]
        expected = {} if reference is None or unchecked else call.expected(reference)
        if not (call.writable or unchecked):
            raise InputError(f"{self.name} can write to no array, so it needs unchecked=True")
        if not expected and (rtol, atol) != (None, None):
            raise InputError("rtol and atol are for a reference: give one, or leave them out")
        kernel["Unchecked"] = bool(unchecked)

        with _t1.Files() as files, showing(progress, self.name) as show:
            call.with_data(declared, kernel["ProblemSize"], files)
            for symbol in kernel["Arguments"][len(arguments) :]:
                symbol |= files.holding(self._constants[symbol["Name"]])
            kernel["ReferenceArguments"] = [
                _t1.reference_argument(call.names[i], *tolerances(values, rtol, atol))
                | files.holding(values)
                for i, values in expected.items()
            ]
            outputs = list(expected) or (call.writable if len(call.writable) == 1 else [])

            def run() -> Record:
                return _core.tune_kernel(context, json.dumps(document), streamed, options, show)

            try:
                filled = [declared[i] for i in outputs if "DataSource" in declared[i]]
                outcome = _poisoned_if_vacuous(run, filled)
            finally:
                self._launcher = self._new_launcher()  # The store may have a new winner.
        return TuneResult(self.name, outcome, self._spec.values_of)

    def _new_launcher(self) -> _core.Launcher:
        return _core.Launcher(self._varying, self._spec.size_is_longest_array())

    def _describe(
        self, arguments: Sequence[Any], device: Device = None
    ) -> tuple[int, Call, _t1.Json]:
        """Checks the arguments against the signature, and declares them in a T1 document.

        The first result is the device.
        """
        gpu = choose_device(device, [Operand(one).memory.gpu for one in arguments if is_array(one)])
        names = self._spec.names_for(arguments)
        document = self._spec.document(self._spec.size_of(arguments))
        signature = _core.signature(context_on(gpu), json.dumps(document), _labels(names))
        call = Call(names, arguments, signature)
        declared = call.declared(self._spec.meanings(), self._varying)
        self._spec.streaming.declare(declared, self._spec.meanings())
        for name, values in self._constants.items():
            declared.append(_t1.array_argument(name, values.dtype, "Symbol"))
        document["KernelSpecification"]["Arguments"] = declared
        return gpu, call, document

    def _load(self, arguments: tuple[Any, ...], size: tuple[int, ...]) -> None:
        gpu, call, document = self._describe(arguments)
        constants = {key: _core.Array(values) for key, values in self._constants.items()}
        context, labels = context_on(gpu), _labels(call.names)
        self._launcher.load(arguments, size, context, json.dumps(document), labels, constants)

    def __repr__(self) -> str:
        return f"<tilewright.Kernel {self.name} with {self._spec.params}>"


def _constant(name: str, values: Any) -> NDArray[Any]:
    # Its bytes are copied as they are, and Python's own numbers would all have 64 bits.
    if not is_array(values) and not isinstance(values, np.generic):
        raise InputError(f"the constant {name} needs an array of its own type, as np.float32([1])")
    return on_host(values)


def _labels(names: Sequence[str]) -> list[str]:
    """What messages call the arguments."""
    positions = [f"argument {i + 1}" for i in range(len(names))]
    return [
        at if at == name else f"{at} ({name})" for at, name in zip(positions, names, strict=True)
    ]


def _poisoned_if_vacuous(tune: Callable[[], Record], outputs: list[_t1.Json]) -> Record:
    """The outputs may still hold the answer of an earlier launch. Then they start as NaN bytes."""
    try:
        return tune()
    except InputError as refusal:
        if "cannot fail" not in str(refusal) or not outputs:
            raise
        for output in outputs:
            del output["DataSource"]
            output |= {"FillType": "Poison", "AccessType": "WriteOnly"}
        try:
            return tune()
        except Error:
            raise refusal from None
