"""Sleeps that differ widely steer the times, and only orders and lower bounds are checked."""

import functools
import html
import itertools
import os
import sys
import time
import types

import numpy as np
import pytest

import tilewright as tw

X = np.linspace(1, 2, 1000, dtype=np.float32)
tune = functools.partial(tw.tune, device="cpu")


def doubled(way):
    time.sleep(0 if way in ("quick", "wrong") else 0.02)
    if way == "raises":
        raise KeyError("<b>no such way</b>")
    return X * (3 if way == "wrong" else 2)


WAYS = {"way": ["slow", "wrong", "raises", "quick"]}


def statuses(result, name="way"):
    return {one[name]: one["status"] for one in result.evaluations}


def test_benchmark_gives_a_median_in_its_interval():
    resets = []
    timed = tw.benchmark(
        lambda: time.sleep(0.002), time_budget="50ms", reset=lambda: resets.append(1), device="cpu"
    )
    assert 2 <= timed.interval_ms[0] <= timed.median_ms <= timed.interval_ms[1]
    assert len(resets) > timed.samples > 0
    assert f"{timed.samples} samples" in str(timed)


def test_benchmark_raises_what_the_callable_raises():
    with pytest.raises(KeyError, match="no such way"):
        tw.benchmark(lambda: doubled("raises"))


@pytest.mark.parametrize("reference", [None, 2 * X.astype(float), lambda: X + X])
def test_the_fastest_right_configuration_wins(reference):
    result = tune(doubled, WAYS, reference)
    assert result.best == {"way": "quick"}
    assert statuses(result) == {
        "slow": "ok",
        "wrong": "incorrect",
        "raises": "failed",
        "quick": "ok",
    }
    assert "KeyError" in result.failures[1]["reason"]


def test_results_convert_to_records_and_a_report(tmp_path):
    pandas = pytest.importorskip("pandas")
    result = tune(doubled, WAYS)
    table = pandas.DataFrame(result.to_records())
    assert table.loc[table.median_ms.idxmin(), "way"] == "quick"
    page = result.report(tmp_path / "my report.html").read_text()
    assert "doubled/user/1000" in page
    assert "<b>no such way" not in page
    assert "<b>no such way" in html.unescape(page)
    assert html.escape(page) in result._repr_html_()
    assert repr(result).startswith("doubled way=quick: ")


def test_a_second_run_reuses_the_journal_and_the_winner_is_stored():
    assert tw.tuned_parameters(doubled, WAYS, device="cpu") == {"way": "slow"}
    assert tune(doubled, WAYS).reused == 0
    assert tune(doubled, WAYS).reused == 4
    assert tw.tuned_parameters(doubled, WAYS, device="cpu") == {"way": "quick"}


def test_another_reference_is_checked_anew():
    assert tune(doubled, WAYS, 2 * X).best == {"way": "quick"}
    assert tune(doubled, WAYS, 3 * X).best == {"way": "wrong"}


def test_a_change_in_what_the_function_calls_is_seen():
    scope = {"time": time, "X": X}
    exec("def run(slow):\n time.sleep(delay(slow))\n return 2 * X", scope)
    for rule, winner in [("slow", 0), ("not slow", 1)]:
        exec(f"def delay(slow): return 0.02 * ({rule})", scope)
        result = tune(scope["run"], {"slow": [0, 1]})
        assert (result.best, result.reused) == ({"slow": winner}, 0)


def test_an_object_that_cannot_be_hashed_needs_a_version():
    class Model:
        def run(self, way):
            return doubled(way)

    run = Model().run
    assert [tune(run, WAYS).reused for _ in range(2)] == [0, 0]
    with pytest.raises(tw.InputError, match="version"):
        tw.tuned_parameters(run, WAYS)
    tune(run, WAYS, version="1")
    assert tw.tuned_parameters(run, WAYS, version="1", device="cpu") == {"way": "quick"}


@pytest.mark.parametrize("style", ["listed", "returned", "new"])
def test_an_earlier_answer_does_not_hide_skipped_writes(mutable_arrays, style):
    x, y = mutable_arrays.make(X), mutable_arrays.make(2 * X)

    def run(count):
        out = mutable_arrays.module.empty_like(x) if style == "new" else y
        out[:count] = x[:count]
        out[:count] *= 2
        return None if style == "listed" else out

    outputs = [y] if style == "listed" else []
    result = tw.tune(run, {"count": [1000, 900]}, 2 * X, outputs=outputs)
    assert statuses(result, "count") == {1000: "ok", 900: "incorrect"}
    assert np.array_equal(mutable_arrays.read(y), 2 * X)


@pytest.mark.parametrize("view", [np.zeros((40, 25), order="F"), np.zeros((80, 25))[::2]])
def test_a_reused_result_need_not_be_contiguous(view):
    def run(works):
        if works:
            view[...] = X.reshape(view.shape)
        return view

    result = tune(run, {"works": [1, 0]}, X.reshape(view.shape))
    assert statuses(result, "works") == {1: "ok", 0: "incorrect"}


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize("missing", [np.int32(-1), np.float32("nan")])
def test_a_result_that_looks_like_poison_must_be_written_too(is_listed, missing):
    found = np.where(X > 1.5, 7, missing).astype(missing.dtype)
    out = np.empty_like(found)

    def run(skips):
        np.copyto(out, found, where=X > 1.5 if skips else True)
        return out

    result = tune(run, {"skips": [0, 1]}, found, outputs=[out] if is_listed else [])
    assert statuses(result, "skips") == {0: "ok", 1: "incorrect"}


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_numbers_that_no_configuration_writes_may_stay(dtype):
    out = np.zeros(100, dtype)
    result = tune(lambda a: out[:50].fill(-1), {"a": [1, 2]}, outputs=out)
    assert statuses(result, "a") == {1: "ok", 2: "ok"}


def test_each_output_has_the_tolerance_of_its_type():
    result = tune(lambda m: (X.astype("f2"), X.astype("f8") * (1 + m / 200)), {"m": [0, 1]})
    assert statuses(result, "m") == {0: "ok", 1: "incorrect"}


def test_a_module_that_the_function_imports_is_part_of_its_version(monkeypatch):
    helper = types.ModuleType("helper_of_a_test")
    monkeypatch.setitem(sys.modules, helper.__name__, helper)

    def run(a):
        import helper_of_a_test

        return X * helper_of_a_test.factors[a]

    for helper.factors, status in [((2, 3), "incorrect"), ((2, 2), "ok")]:
        assert statuses(tune(run, {"a": [0, 1]}, 2 * X), "a") == {0: "ok", 1: status}


def test_results_of_jax_are_waited_for_wherever_they_are(jax):
    class Pending:
        def block_until_ready(self):
            waits.append(self)

    waits = []
    timed = tw.benchmark(lambda: {"y": (Pending(),)}, time_budget="20ms", device="cpu")
    assert len(waits) >= timed.samples > 0


def test_the_arrays_get_their_contents_back():
    x, y = X.copy(), np.ones_like(X)

    def add(clobbers):
        np.add(y, x, out=y)
        x[0] *= 1 - clobbers

    result = tune(add, {"clobbers": [False, True]}, lambda: add(False), in_out=y, inputs=x)
    assert result.best["clobbers"] is False
    assert "changed its input" in result.failures[0]["reason"]
    assert np.array_equal(x, X)
    assert (y == 1).all()


def test_16_bit_results_may_differ_by_rounding(arrays):
    x = arrays.make(X.astype(np.float16))
    result = tw.tune(lambda scale: x * scale, {"scale": [1.0, 1.002, 1.1]})
    assert statuses(result, "scale") == {1.0: "ok", 1.002: "ok", 1.1: "incorrect"}


def test_conditions_budgets_and_progress():
    seen = []
    space = {"a": range(1, 9), "samples": np.array([2, 3])}
    conditions = ["ceil(a / 2) == a / 2", lambda p: p["a"] > p["samples"]]
    result = tune(
        lambda a, samples: X.sum(),
        space,
        conditions=conditions,
        max_evaluations=4,
        progress=seen.append,
    )
    assert (result.space_size, len(result.evaluations)) == (6, 4)
    assert {one["a"] for one in result.evaluations} <= {4, 6, 8}
    assert {one["param_samples"] for one in result.evaluations} <= {2, 3}
    assert seen[-1][:2] == (4, 4)


def test_a_long_run_shows_its_progress_unless_told_not_to(monkeypatch, capsys):
    monkeypatch.setattr(time, "monotonic", itertools.count(step=20).__next__)
    tune(lambda a: X, {"a": [1, 2]}, name="quiet", progress=False)
    assert capsys.readouterr().err == ""
    tune(lambda a: X, {"a": [1, 2]}, name="loud")
    assert "Tuning loud: 2 of 2 evaluations" in capsys.readouterr().err


def test_a_lack_of_memory_is_tried_again(monkeypatch):
    def run(a):
        return X if a == 1 or os.environ["ROOM"] == "yes" else np.empty(2**50)

    for room, status in [("no", "out_of_memory"), ("yes", "ok")]:
        monkeypatch.setenv("ROOM", room)
        assert statuses(tune(run, {"a": [1, 2]}), "a") == {1: "ok", 2: status}


def test_a_fresh_run_tries_a_failure_again(monkeypatch):
    def run(a):
        return X if a == 1 else X * int(os.environ["FACTOR"])

    monkeypatch.setenv("FACTOR", "no number")
    assert len(tune(run, {"a": [1, 2]}, version="1").failures) == 1
    monkeypatch.setenv("FACTOR", "1")
    assert "1 failed, 2 from the journal" in repr(tune(run, {"a": [1, 2]}, version="1"))
    again = tune(run, {"a": [1, 2]}, version="1", fresh=True)
    assert (again.reused, again.failures) == (0, [])


def test_a_result_of_another_type_is_held_against_the_first():
    (failure,) = tune(lambda kind: X.astype(kind), {"kind": ["f4", "f8"]}, X).failures
    assert "float64 (1000,), where the first configuration returned float32" in failure["reason"]


def test_a_check_that_cannot_fail_is_an_error():
    with pytest.raises(tw.InputError, match="cannot fail"):
        tune(lambda a: None, {"a": [1, 2]})
    with pytest.raises(tw.InputError, match="cannot fail"):
        tune(lambda a: None, {"a": [1, 2]}, outputs=X.copy())
    assert len(tune(lambda a: None, {"a": [1, 2]}, unchecked=True).evaluations) == 2


def test_a_wrong_default_is_outvoted():
    with pytest.raises(tw.InputError, match="default"):
        tune(lambda a: X * min(a, 2), {"a": [1, 2, 3, 4]})


def test_with_a_reference_the_default_may_fail():
    ways = {"way": ["raises", "quick"]}
    assert tune(doubled, ways, 2 * X).best == {"way": "quick"}
    with pytest.raises(tw.Error, match="no such way"):
        tune(doubled, ways)


@pytest.mark.parametrize(
    ("params", "options", "message"),
    [
        ({"way": "quick"}, {}, "list of values"),
        ({"way": []}, {}, "values"),
        ({"way": range(10**12)}, {}, "100000"),
        (WAYS, {"reference": X[:5]}, "shape"),
        (WAYS, {"reference": (X, X)}, "2 arrays"),
        (WAYS, {"time_budget": "soon"}, "soon"),
        (WAYS, {"max_evaluations": 0}, "1 or more"),
        (WAYS, {"rtol": -1}, "rtol"),
        (WAYS, {"conditions": "False"}, "no configuration"),
        (WAYS, {"outputs": X[::2]}, "contiguous"),
    ],
)
def test_bad_input_is_refused(params, options, message):
    with pytest.raises(tw.InputError, match=message):
        tune(doubled, params, **options)
