import os
import signal

import ml_dtypes
import numpy as np
import pytest

import tilewright as tw

# FAULT picks a planted fault, each of which is faster than the right code.
SCALE = """
extern "C" __global__ void scale(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (FAULT == 0 && i == 0) __nanosleep(100000);
  if (FAULT == 2) *(volatile int*)8 = 1;
  while (FAULT == 4) __nanosleep(1000);
  if (i < (FAULT == 1 ? n / 2 : FAULT == 3 ? n / 4 * 4 : n)) y[i] = a * x[i];
}
"""
X = np.linspace(1, 2, 4096, dtype=np.float32)
Y = np.zeros_like(X)


def scale(faults=(0,), **options):
    geometry = {"block": "BLOCK", "grid": "ceil(n / BLOCK)"} | options
    return tw.Kernel(SCALE, params={"BLOCK": [128], "FAULT": faults}, **geometry)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((4096, 2.0, X), "takes 4 arguments, and 3"),
        ((4096.0, 2.0, X, Y), "must be of integers"),
        ((2**31, 2.0, X, Y), r"argument 1 \(n\) is 2147483648, and the kernel takes int32"),
        ((np.array(4096), 2.0, X, Y), r"argument 1 \(n\) is an array"),
        ((4096, 2.0, np.float32(1), Y), r"\(x\) is a (numpy.)?float32"),
        ((0, 2.0, X, Y), "each 1 or more"),
        ((4096, "2", X, Y), r"argument 2 \(a\) is a str"),
        ((4096, 1e60, X, Y), r"argument 2 \(a\) is 1e\+60"),
        ((4096, 2.0, X.astype(float), Y), r"\(x\) is an array of double, and .* takes float\*"),
        ((4096, 2.0, X.view(np.int32), Y), "array of int32"),
        ((4096, 2.0, X.view(np.uint8), Y), "array of uint8"),
        ((4096, 2.0, X.astype(">f4"), Y), "numbers that CUDA lacks"),
        ((4096, 2.0, 1234, Y), r"\(x\) is 1234"),
        ((2048, 2.0, X[::2], Y), "not contiguous"),
    ],
)
def test_arguments_are_held_to_the_signature_even_without_a_gpu(arguments, message):
    for call in (scale(), scale().tune):
        with pytest.raises(tw.InputError, match=message):
            call(*arguments)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (X[:5], "shape"),
        ({"z": X}, "names 'z'"),
        ({"x": X}, "cannot write there"),
        ([X, X], "2 arrays"),
        (X * 1j, "complex64"),
    ],
)
def test_a_bad_reference_is_named(reference, message):
    with pytest.raises(tw.InputError, match=message):
        scale().tune(4096, 2.0, X, Y, reference=reference)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": None}, "needs a grid"),
        ({"grid": lambda p: 1}, "expression"),
        ({"grid": "ceil(m / BLOCK)"}, r"\bm\b"),
        ({"block": (1, 1, 1, 1)}, "three sides"),
        ({"size": "m"}, "size names m"),
        ({"varying": "n"}, "side of the size"),
        ({"conditions": "BLOCK > n"}, "configuration"),
        ({"constants": {"table": [1.0, 2.0]}}, "needs an array of its own type"),
        ({"name": "other", "grid": 32}, "other"),
        ({"options": "--no-such-option"}, "no-such-option"),
    ],
)
def test_a_bad_description_is_named(options, message):
    with pytest.raises(tw.InputError, match=message):
        scale(**options).tune(4096, 2.0, X, Y)


def test_an_output_of_jax_is_held_to_the_signature(jax):
    for call in (scale(), scale().tune):
        with pytest.raises(tw.InputError, match=r"\(y\) is an array of int32"):
            call(4096, 2.0, jax.numpy.asarray(X), jax.ShapeDtypeStruct(X.shape, "int32"))


@pytest.mark.parametrize(
    ("points", "shift", "message"),
    [
        (np.zeros((4, 3)), bytes(8), "structs of 12 bytes"),
        (np.zeros((4, 3), ">f4"), bytes(8), "big-endian"),
        (np.zeros((4, 3), "f4"), np.float64(1), "takes floatx2"),
    ],
)
def test_structs_and_vectors_take_no_other_numbers(points, shift, message):
    source = "struct P { float x, y, z; }; __global__ void k(P* points, float2 shift) {}"
    with pytest.raises(tw.InputError, match=message):
        tw.Kernel(source, block=1, grid=1)(points, shift)


def test_the_cpu_runs_no_kernel():
    with pytest.raises(tw.InputError, match=r"needs an NVIDIA GPU$"):
        scale().tune(4096, 2.0, X, Y, reference=2 * X, device="cpu")


TYPES = """
#include <cuda_bf16.h>
struct Pair { int a; float b; };
__constant__ float offset[2];
template <class U>
__global__ void fill(U* out, const __nv_bfloat16* in, const float* none, __nv_bfloat16 h,
                     unsigned long long seed, bool flag, Pair pair, double d) {
  out[threadIdx.x] = U(float(in[threadIdx.x]) * float(h)) + (none == nullptr) + (seed >> 62) +
                     flag + pair.a + pair.b + d + offset[1];
}
"""


@pytest.mark.gpu
class TestGpuKernel:
    def test_faults_are_rejected_and_the_arrays_stay(self, arrays):
        x, y = arrays.make(X), arrays.make(Y)
        result = scale([1, 2, 0]).tune(4096, 2.0, x, y, reference=lambda n, a, x, y: a * x)
        assert result.best == {"BLOCK": 128, "FAULT": 0}
        assert [one["status"] for one in result.evaluations] == ["incorrect", "failed", "ok"]
        assert not arrays.read(y).any()
        assert "scale/user/4096" in result._repr_html_()

    def test_a_winner_runs_only_where_it_is_known_to_be_right(self, gpu_arrays):
        x, y = gpu_arrays.make(X), gpu_arrays.make(Y)
        kernel = scale([0, 3])
        assert kernel.parameters_for(4096, 2.0, x, y)["FAULT"] == 0
        kernel(4096, 2.0, x, y)  # The output now holds the answer, which must not stop the tuning.
        assert kernel.tune(4096, 2.0, x, y).best["FAULT"] == 3
        for other in (kernel, scale([0, 3])):
            assert other.parameters_for(4096, 3.0, x, y)["FAULT"] == 3
        kernel(4095, 3, x, y)
        assert np.array_equal(gpu_arrays.read(y), np.append(3 * X[:-1], 2 * X[-1]))

    def test_every_integer_counts_unless_it_is_varying(self, cupy):
        x, y = cupy.array(X), cupy.array(Y)
        for varying, elsewhere in [((), 0), ("n", 3)]:
            kernel = scale([0, 3], grid=32, varying=varying)
            kernel.tune(4096, 2.0, x, y, reference=[None, None, None, 2 * X])
            assert kernel.parameters_for(4096, 2.0, x, y)["FAULT"] == 3
            assert kernel.parameters_for(4095, 2.0, x, y)["FAULT"] == elsewhere

    def test_numpys_integers_choose_the_grid_too(self, cupy):
        kernel, x, y = scale(), cupy.array(X), cupy.array(Y)
        for n in (100, 4096):
            kernel(np.int32(n), np.float32(2), x, y)
        assert np.array_equal(y.get(), 2 * X)

    def test_a_misaligned_vector_is_refused(self, cupy):
        kernel = tw.Kernel("__global__ void k(float4* x) { *x = {}; }", block=1, grid=1)
        with pytest.raises(tw.InputError, match="multiple of 16 bytes"):
            kernel(cupy.ones(8, "f4")[1:5])

    def test_a_reference_may_write_in_place(self):
        def reference(n, a, x, y):
            y[:] = a * x

        kernel = scale([0, 1], grid=None, size="n")
        assert kernel.tune(4096, 2.0, X, Y, reference=reference).best["FAULT"] == 0
        assert not Y.any()

    def test_a_check_that_cannot_fail_is_an_error(self):
        adds = SCALE.replace("] = a", "] += a")
        kernel = tw.Kernel(adds, params={"BLOCK": [128], "FAULT": [0]}, block=128, size="n")
        with pytest.raises(tw.InputError, match="cannot fail"):
            kernel.tune(4096, 2.0, Y, Y)

    def test_ctrl_c_ends_a_worker_that_hangs(self):
        def interrupt(progress):
            if progress.evaluations == 1:
                os.kill(os.getpid(), signal.SIGINT)

        with pytest.raises(KeyboardInterrupt):
            scale([0, 4]).tune(4096, 2.0, X, Y, progress=interrupt, timeout="1h")

    def test_every_kind_of_argument_arrives(self, tmp_path, torch):
        (tmp_path / "my types.cu").write_text(TYPES)
        kernel = tw.Kernel(
            tmp_path / "my types.cu",
            "fill<T>",
            {"T": ["double"], "UNUSED": [True, False]},
            block=8,
            grid=1,
            constants={"offset": np.float32([0, 100])},
        )
        values = torch.arange(8, device="cuda").bfloat16()
        out = torch.zeros(8, dtype=torch.float64, device="cuda")
        pair = np.array((10, 0.5), "i4,f4").tobytes()
        arguments = (
            out,
            values,
            None,
            ml_dtypes.bfloat16(2),
            2**64 - 1,
            True,
            pair,
            np.float32(0.25),
        )
        expected = 2 * np.arange(8) + 1 + 3 + 1 + 10.5 + 0.25 + 100
        assert kernel.tune(*arguments, reference=expected).failures == []
        kernel(*arguments)
        assert np.array_equal(out.cpu().numpy(), expected)

    def test_jax_arrays_are_read_but_never_written(self, jax, cupy):
        x, y = jax.numpy.asarray(X), cupy.array(Y)
        scale()(4096, 2.0, x, y)
        assert np.array_equal(y.get(), 2 * X)
        with pytest.raises(tw.InputError, match=r"\(y\) is read-only"):
            scale()(4096, 2.0, x, jax.numpy.asarray(Y))

    def test_an_output_of_jax_is_made_and_returned(self, jax):
        kernel, x, like = scale(), jax.numpy.asarray(X), jax.ShapeDtypeStruct(X.shape, X.dtype)
        results = [kernel(4096, a, x, like) for a in (2.0, 3.0)]
        assert [one.device for one in results] == [x.device] * 2
        assert np.array_equal(results, [2 * X, 3 * X])

    def test_host_arrays_are_copied_whole_without_a_split(self, cupy):
        kernel, y = scale(), Y.copy()
        for x, a in [(X, 2.0), (cupy.array(X), 3.0)]:
            kernel(4096, a, x, y, memory_limit="32KiB")
            assert np.array_equal(y, a * X)
        with pytest.raises(tw.InputError, match="split_grid"):
            kernel(4096, 2.0, X, y, memory_limit="31KiB")
        with pytest.raises(tw.InputError, match="overlaps"):
            kernel(4096, 2.0, y, y)

    def test_a_warm_launch_checks_its_arguments_too(self, cupy):
        kernel, x, y = scale(), cupy.array(X), cupy.array(Y)
        kernel(2048, 2.0, x[:2048], y)
        for bad, message in [(x[::2], "contiguous"), (x.view("i4"), "int32")]:
            with pytest.raises(tw.InputError, match=message):
                kernel(2048, 2.0, bad, y)
