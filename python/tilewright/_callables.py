"""Timing and tuning any Python callable, in this process."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._contexts import Device, Seconds, choose_device, context_on, parse_seconds
from ._errors import InputError
from ._job import Condition, Job, finish
from ._operands import Operand, context_for
from ._outputs import Returned, arrays_in, buffers_of, first_working, restored
from ._progress import ShowProgress, showing
from ._results import Measurement, TuneResult
from ._tuning import Params, bytes_of, expected_of, options_for, tolerances


def benchmark(
    function: Callable[[], object],
    *,
    noise: float = 0.01,
    time_budget: Seconds = 0.5,
    warm_cache: bool = False,
    reset: Callable[[], object] | None = None,
    device: Device = None,
) -> Measurement:
    """Times a callable's work on every stream of the GPU, after a warm-up and with a cold L2.

    The time of its launches is left out. If it keeps the host longer than the GPU, as it does if it
    synchronizes, the wall clock times it.

    Args:
        function: It is called many times, with no arguments. What it raises is raised here.
        noise: Sampling stops when half the interval is this fraction of the median,
        time_budget: or after this long, in seconds or as in "500ms".
        warm_cache: Leave the L2 as the last run left it.
        reset: It runs before each sample, and is not timed.
        device: A GPU's number, or "cpu" for the wall clock. By default it is the current GPU, or
            the CPU where there is none.
    """
    context = context_on(choose_device(device))
    seconds = parse_seconds(time_budget) or float("inf")
    is_warm = bool(warm_cache)
    timed = _core.measure(context, lambda: finish(function()), reset, noise, seconds, is_warm)
    return Measurement(**timed)


def _expected(reference: Any, outputs: list[Operand], listed: list[Operand]) -> list[NDArray[Any]]:
    with restored(listed if callable(reference) else []):
        given = arrays_in(finish(reference()) if callable(reference) else reference)
        if not given and callable(reference) and outputs[0] in listed:  # It wrote in place.
            given = [output.array for output in outputs]
        if len(given) != len(outputs):
            raise InputError(f"the reference has {len(given)} arrays, for {len(outputs)} outputs")
        pairs = enumerate(zip(given, outputs, strict=True))
        return [expected_of(values, output, f"output {i}") for i, (values, output) in pairs]


def _results_of_default(job: Job, outputs: list[Operand], listed: list[Operand]) -> list[Any]:
    with restored(listed):
        if outputs[0] in listed:
            first_working(job, tries=1)
        return [output.to_host() for output in outputs]


def tune(
    function: Callable[..., Any],
    params: Params,
    reference: Any = None,
    *,
    outputs: Any = (),
    in_out: Any = (),
    inputs: Any = (),
    conditions: Condition | Sequence[Condition] = (),
    rtol: float | None = None,
    atol: float | None = None,
    unchecked: bool = False,
    time_budget: Seconds = None,
    max_evaluations: int | None = None,
    fresh: bool = False,
    name: str | None = None,
    size: int | Sequence[int] | None = None,
    version: str | None = None,
    progress: ShowProgress = True,
    device: Device = None,
) -> TuneResult:
    """Finds the fastest right way to call `function(**config)`, and adds it to the user's store.

    Every run is checked. A configuration that raises or gives other results is rejected. There is
    no worker process here, so nothing ends a run that hangs.

    Args:
        function: It writes to `outputs` and `in_out`. If neither is given, it returns its results,
            as an array or a tuple of them.
        params: The values of each of its keywords. The first of each is the default.
        reference: The right results, for `outputs` and then `in_out`, or a callable that returns
            or writes them. Without one the default configuration gives them, unless more
            configurations agree with each other than with it.
        outputs: Arrays that it writes. Each run finds NaN bytes there.
        in_out: Arrays that it reads and changes. Each run finds their present contents.
        inputs: Arrays that must come back unchanged. All three kinds get their contents back.
        conditions: Expressions of the parameters, or functions of a dict of them, that must hold.
        rtol, atol: A number passes if `|error| <= atol + rtol * |expected|`. By default `rtol`
            follows the type, and `atol` is `rtol` times each output's median magnitude.
        unchecked: Compare no results. The winner is marked so.
        time_budget: In seconds, or as in "30s".
        max_evaluations: With either budget, the search is guided by what it has seen.
        fresh: Run again what the journal holds from an earlier tuning, failures too.
        name, size: What the winner is filed under. By default they are the function's name, and the
            shape of the largest array that it names.
        version: Names the code. By default that is a hash of the function and of all that it names.
        progress: Whether a long run shows its progress, or a function that is given a `Progress`.
        device: As for `benchmark`.

    Raises:
        Error: Every configuration failed.
        InputError: The check could never fail, or the default is outvoted.
    """
    job = Job(function, params, conditions, name, size, version)
    options = options_for(time_budget, max_evaluations, fresh)
    options.unchecked = bool(unchecked)
    written, updated = buffers_of(outputs, "outputs"), buffers_of(in_out, "in_out")
    read = buffers_of(inputs, "inputs")
    listed = written + updated + read
    context = context_for(listed, device)

    returned = None
    if not (written or updated or unchecked):
        with restored(listed):
            returned = Returned(job, tries=1 if reference is None else 8, listed=listed)
        written = returned.outputs
    checked = written + updated

    expected: list[NDArray[Any]] = []
    if not unchecked:
        if reference is None:
            expected = _results_of_default(job, checked, listed)
        else:
            expected = _expected(reference, checked, listed)
        # The journal keys its results by the inputs, so a hash of the reference is made an input.
        digest = hashlib.sha256()
        for one in expected:
            digest.update(bytes_of(one).data)
        read = [*read, Operand(np.frombuffer(digest.digest(), np.uint8).copy())]

    def write_expected() -> None:
        for values, output in zip(expected, checked, strict=True):
            Operand(values).copy_to(output)

    with restored(returned.reused if returned else []), showing(progress, job.name) as show:
        outcome = _core.tune_callable(
            context,
            job,
            [one.memory for one in read],
            [one.memory for one in written],
            [one.memory for one in updated],
            None if reference is None or unchecked else write_expected,
            returned.collect if returned else job.latest.clear,
            options,
            [tolerances(one, rtol, atol) for one in expected],
            show,
        )
    job.before_each_configuration = None  # It closes a cycle, which would keep the arrays alive.
    return TuneResult(job.name, outcome, job.values_of)


def tuned_parameters(
    function: Callable[..., Any],
    params: Params,
    *,
    conditions: Condition | Sequence[Condition] = (),
    name: str | None = None,
    size: int | Sequence[int] | None = None,
    version: str | None = None,
    device: Device = None,
) -> dict[str, Any]:
    """The winner that `tune` has stored for the same arguments and kind of device, or the default.

    It never calls the function.
    """
    job = Job(function, params, conditions, name, size, version)
    job.require_known_version()
    return job.values_of(_core.tuned_parameters(context_on(choose_device(device)), job))
