import ml_dtypes
import numpy as np
import pytest

import tilewright as tw

AFFINE = "__device__ float map(float x, long long i, float a, int b) { return a * x + b * i; }"
SWAP = """
struct Point { float x, y; };
__device__ Point map(Point p, long long) { return {p.y, p.x}; }
"""
WIDEN = "#include <cuda_bf16.h>\n__device__ float map(__nv_bfloat16 x, long long) { return x; }"
POINT = np.dtype([("x", "f4"), ("y", "f4")])


@pytest.mark.parametrize(
    ("function", "a", "arguments", "options", "message"),
    [
        (AFFINE, np.ones(4), (1, 2), {}, "8 bytes, float64"),
        (AFFINE, np.ones(4, np.int32), (1, 2), {}, "do not suit"),
        (AFFINE, np.ones(4, ">f4"), (1, 2), {}, "big-endian"),
        (AFFINE, np.ones(4, "f4"), (1,), {}, "takes 2 arguments"),
        (AFFINE, np.ones(4, "f4"), (1, 2.5), {}, "whole number"),
        (AFFINE, np.ones(4, "f4"), (1, 2), {"out": np.ones(5, "f4")}, "elements"),
        (AFFINE, np.ones(4, "f4"), (1, 2), {"dtype": "i4"}, "do not suit"),
        (AFFINE, np.ones(4, "f4"), (1, 2), {"device": "cpu"}, "needs an NVIDIA GPU"),
        (SWAP, np.ones(4, POINT), (), {}, "returns a struct"),
        (SWAP, np.ones(4, [("y", "f4"), ("x", "f4")]), (), {"dtype": POINT}, "do not suit"),
        (SWAP, np.ones((4, 2), "i4"), (), {"dtype": POINT}, "do not suit"),
        (SWAP, np.ones((4, 2), "f4"), (), {"dtype": ("f4", 2), "device": "cpu"}, "NVIDIA GPU"),
        (WIDEN, np.ones(4, "f2"), (), {}, "do not suit"),
        (WIDEN, np.ones(4, ml_dtypes.bfloat16), (), {"device": "cpu"}, "NVIDIA GPU"),
        ("__device__ float map(float x, long long) { return y; }", np.ones(4), (), {}, '"y"'),
        ("missing.cu", np.ones(4), (), {}, "missing.cu"),
    ],
)
def test_a_mismatch_is_named_even_without_a_gpu(function, a, arguments, options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.map(function, a, *arguments, **options)


def test_an_edited_header_is_seen_by_the_next_call(tmp_path):
    function = tmp_path / "half.cu"
    function.write_text('#include "real.h"\n__device__ Real map(Real x, long long) { return x; }')
    for real, size in (("float", 4), ("double", 8)):
        (tmp_path / "real.h").write_text(f"using Real = {real};")
        with pytest.raises(tw.InputError, match=f"the function's have {size}"):
            tw.map(function, np.ones(3, "u1"))


@pytest.mark.gpu
class TestGpuMap:
    def test_the_index_is_row_major_in_any_view(self, arrays, rng):
        values = rng.integers(0, 9, (50, 30)).astype(np.float32)
        a = arrays.make(values).T
        result = tw.map(AFFINE, a, 0.5, 2)
        assert (type(result), result.device) == (type(a), a.device)
        expected = 0.5 * values.T + 2 * np.arange(1500).reshape(30, 50)
        assert np.array_equal(arrays.read(result), expected)

    def test_structs_are_streamed_within_a_limit(self, tmp_path, rng):
        (tmp_path / "swap me.cu").write_text("\ufeff" + SWAP, newline="\r\n")
        rows = rng.random((500_000, 2), np.float32)
        points = rows.view(POINT)[:, 0]
        result = tw.map(tmp_path / "swap me.cu", points, dtype=POINT, memory_limit="1MiB")
        assert np.array_equal(result["x"], points["y"])
        assert np.array_equal(tw.map(SWAP, rows, dtype=("f4", 2)), rows[:, ::-1])

    def test_bfloat16_is_read(self, arrays):
        values = np.arange(100).astype(ml_dtypes.bfloat16)
        assert np.array_equal(arrays.read(tw.map(WIDEN, arrays.make(values))), np.arange(100))
