import itertools

import ml_dtypes
import numpy as np
import pytest

import tilewright as tw


def small_integers(rng, shape, dtype=np.float32):
    """Their products are exact in every type, so results must be equal."""
    return rng.integers(-2, 3, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_a_product_is_of_the_inputs_kind_and_device(arrays, rng, dtype):
    a, b = small_integers(rng, (35, 19), dtype), small_integers(rng, (19, 79), dtype)
    left = arrays.make(a)
    c = tw.gemm(left, arrays.make(b))
    assert (type(c), c.dtype, c.device) == (type(left), left.dtype, left.device)
    assert np.array_equal(arrays.read(c).astype(float), a.astype(float) @ b.astype(float))


def test_each_operand_may_be_any_view(mutable_arrays, rng):
    def view(layout, values):
        if layout == "transposed":
            return mutable_arrays.make(values.T.copy()).T
        if layout == "padded":
            return mutable_arrays.make(np.pad(values, 3))[3:-3, 3:-3]
        return mutable_arrays.make(values.repeat(2, 0).repeat(2, 1))[::2, ::2]

    a, b, c = (small_integers(rng, shape, np.float64) for shape in [(9, 5), (5, 7), (9, 7)])
    for layouts in itertools.product(["transposed", "padded", "strided"], repeat=3):
        left, right, out = map(view, layouts, (a, b, c))
        assert tw.gemm(left, right, out, alpha=2, beta=-3) is out
        assert np.array_equal(mutable_arrays.read(out), 2 * a @ b - 3 * c), layouts


@pytest.mark.parametrize(("m", "k", "n"), [(1, 6, 1), (5, 1, 4), (3, 0, 4), (0, 3, 2), (1, 4, 6)])
def test_sides_of_0_and_1_give_what_numpy_gives(rng, m, k, n):
    a, b = small_integers(rng, (m, 2 * k))[:, ::2], small_integers(rng, (n, k)).T
    assert np.array_equal(tw.gemm(a, b), a @ b)


def test_reversed_and_broadcast_inputs_give_what_numpy_gives(rng):
    a, b = small_integers(rng, (6, 5))[::-1], np.broadcast_to(small_integers(rng, 8), (5, 8))
    assert np.array_equal(tw.gemm(a, b), a @ b)


def test_host_arrays_are_streamed_within_a_limit(rng):
    a, b = small_integers(rng, (700, 600)), small_integers(rng, (600, 500))
    assert np.array_equal(tw.gemm(a, b, memory_limit="1MiB"), a @ b)


@pytest.mark.parametrize("value", ["x", 1j, None])
def test_a_scalar_that_is_no_real_number_is_named(value):
    a = np.ones((2, 2))
    with pytest.raises(tw.InputError, match=r"alpha is .*: give a real number"):
        tw.gemm(a, a, alpha=value)


def test_split_arithmetic_is_as_close_as_float32(arrays, rng):
    a, b = rng.random((2, 256, 256), np.float32)
    c = tw.gemm(arrays.make(a), arrays.make(b), math="split")
    np.testing.assert_allclose(arrays.read(c), a.astype(float) @ b.astype(float), rtol=3e-6)


ONES = np.ones((3, 3), np.float32)


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (ONES, ONES[:2], {}, "shapes"),
        (ONES, ONES[0], {}, "give a vector as"),
        (ONES, ONES.astype(float), {}, "float64"),
        (ONES.astype(np.int32), ONES.astype(np.int32), {}, "int32"),
        (ONES.astype(">f4"), ONES.astype(">f4"), {}, ">f4.*native byte order"),
        (ONES, ONES, {"beta": 1}, "give `out`"),
        (ONES, ONES, {"math": "tf32"}, "tf32"),
        (ONES, ONES.copy(), {"out": ONES}, "overlaps A"),
        (ONES, ONES.copy(), {"out": ONES.T}, "overlaps A"),
    ],
)
def test_bad_input_is_refused(a, b, options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.gemm(a, b, **options)
