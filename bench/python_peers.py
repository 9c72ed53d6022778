"""Measures the Python package beside PyTorch, CuPy and Triton, and prints tables for the manual.

Usage: python bench/python_peers.py [transpose] [gemm] [stencil] [triton] [launch]

It needs a GPU and those three libraries. It leaves your store and your caches alone.
"""

import ctypes
import itertools
import math
import os
import statistics
import sys
import tempfile
import time

import numpy as np

import tilewright as tw


def table(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def milliseconds(function, *arguments):
    return tw.benchmark(lambda: function(*arguments), time_budget=0.1).median_ms


def seconds(function):
    began = time.perf_counter()
    function()
    return time.perf_counter() - began


def transpose():
    import torch

    def theirs(a, axes):
        return a.permute(axes).contiguous()

    table("Transpose", "Axes", "Tilewright, GB/s", "PyTorch, GB/s", "Ratio")
    for dtype, shape, axes in [
        (torch.float32, (8192, 8192), (1, 0)),
        (torch.float32, (96, 75, 96, 80), (2, 0, 3, 1)),
        (torch.float32, (384, 355, 384), (2, 1, 0)),
        (torch.float16, (64, 256, 112, 112), (0, 2, 3, 1)),
        (torch.bfloat16, (16, 4096, 32, 128), (0, 2, 1, 3)),
        (torch.uint8, (64, 1080, 1920, 3), (0, 3, 1, 2)),
    ]:
        a = torch.randint(0, 256, shape, dtype=torch.uint8, device="cuda").to(dtype)
        assert torch.equal(tw.transpose(a, axes), theirs(a, axes))
        rates = [2 * a.nbytes / 1e6 / milliseconds(one, a, axes) for one in (tw.transpose, theirs)]
        name = f"{str(dtype).removeprefix('torch.')} {'x'.join(map(str, shape))}"
        ratio = f"{rates[0] / rates[1]:.2f}"
        row(name, ",".join(map(str, axes)), *(f"{rate:,.0f}" for rate in rates), ratio)


def gemm():
    import torch

    def ours(a, b):
        return tw.gemm(a, b, math="split")

    torch.set_float32_matmul_precision("highest")
    table("GEMM f32", "Split, TFLOP/s", "torch.mm, TFLOP/s", "Ratio", "Our error", "Its error")
    for side in (4096, 8192):
        a, b = 2 * torch.rand(2, side, side, device="cuda") - 1
        exact = a.double() @ b.double()
        errors = [float((one(a, b) - exact).norm() / exact.norm()) for one in (ours, torch.mm)]
        rates = [2 * side**3 / 1e9 / milliseconds(one, a, b) for one in (ours, torch.mm)]
        ratio = f"{rates[0] / rates[1]:.2f}"
        row(f"{side}³", *(f"{rate:.1f}" for rate in rates), ratio, *(f"{e:.1e}" for e in errors))


STENCIL = """
extern "C" __global__ void stencil(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * BX + threadIdx.x;
  const int y = blockIdx.y * BY + threadIdx.y;
  if (x >= width || y >= height) return;
  const long long at = 1LL * y * width + x;
  const bool inside = x > 0 && y > 0 && x < width - 1 && y < height - 1;
  out[at] = inside ? 0.25f * (in[at - 1] + in[at + 1] + in[at - width] + in[at + width]) : in[at];
}
"""


def stencil():
    import cupy

    width, height, limit = 16384, 32768, 256 << 20
    rows = np.random.default_rng(1).random((1021, width), np.float32)
    image = np.resize(rows, (height, width))
    ours, theirs = np.ones_like(image), np.ones_like(image)
    kernel = tw.Kernel(
        STENCIL,
        params={"BX": [128], "BY": [4]},
        block=("BX", "BY"),
        size=("width", "height"),
        split={"in": tw.Split("width", halo=1), "out": tw.Split("width", write_only=True)},
        split_grid=tw.SplitGrid("y", "BY"),
    )
    raw = cupy.RawKernel(STENCIL, "stencil", options=("-DBX=128", "-DBY=4"))

    def in_chunks():
        step = limit // (2 * image[0].nbytes) - 2
        for first in range(0, height, step):
            top, last = max(first - 1, 0), min(first + step, height)
            chunk = cupy.asarray(image[top : last + 1])
            result = cupy.empty_like(chunk)
            sides = np.int32(width), np.int32(len(chunk))
            raw((width // 128, math.ceil(len(chunk) / 4)), (128, 4), (chunk, result, *sides))
            result[first - top : last - top].get(out=theirs[first:last])

    def streamed():
        kernel(image, ours, width, height, memory_limit=limit)

    times = [min(seconds(one) for _ in range(2)) for one in (streamed, in_chunks)]
    assert np.array_equal(ours, theirs)
    table("Stencil on a NumPy array", "Tilewright, s", "CuPy in chunks, s", "Ratio")
    row("2 GiB, within 256 MiB", *(f"{one:.3f}" for one in times), f"{times[1] / times[0]:.1f}")


def triton_matmul():
    global tl  # Triton looks a kernel's names up among the globals.
    import triton
    import triton.language as tl

    @triton.jit
    def matmul(a, b, c, N: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
        rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
        cols = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
        ks = tl.arange(0, BK)
        total = tl.zeros((BM, BN), tl.float32)
        for k in range(0, N, BK):
            left = tl.load(a + rows * N + k + ks[None, :])
            total = tl.dot(left, tl.load(b + (k + ks[:, None]) * N + cols), total)
        tl.store(c + rows * N + cols, total.to(tl.float16))

    return matmul


def triton():
    import torch
    import triton

    side = 4096
    a, b = torch.randn(2, side, side, device="cuda", dtype=torch.float16)
    c = torch.empty_like(a)
    params = {
        "BM": [64, 128, 256],
        "BN": [64, 128, 256],
        "BK": [32, 64],
        "num_warps": [4, 8],
        "num_stages": [3, 4],
    }

    def grid(config):
        return side // config["BM"], side // config["BN"]

    def launcher():
        """It starts with nothing compiled, so that neither tuner gains from the other."""
        os.environ["TRITON_CACHE_DIR"] = tempfile.mkdtemp(dir=os.environ["XDG_CACHE_HOME"])
        kernel = triton_matmul()
        return lambda **config: kernel[grid(config)](a, b, c, side, **config), kernel

    def by_tilewright(launch, _):
        result = tw.tune(launch, params, a @ b, outputs=[c], max_evaluations=20, progress=False)
        return len(result.evaluations), result.best

    def by_autotune(_, kernel):
        configs = [
            triton.Config({"BM": m, "BN": n, "BK": k}, num_warps=warps, num_stages=stages)
            for m, n, k, warps, stages in itertools.product(*params.values())
        ]
        tuned = triton.autotune(configs, key=[])(kernel)
        tuned[grid](a, b, c, side)
        return len(configs), {name: tuned.best_config.all_kwargs()[name] for name in params}

    launcher()[0](BM=16, BN=16, BK=16)  # Triton's own start counts for neither.
    table("Triton matmul, f16 4096³", "Wall time, s", "Evaluations", "Winner, ms", "Winner")
    for name, tuner in (("`tw.tune`", by_tilewright), ("`triton.autotune`", by_autotune)):
        launch, kernel = launcher()
        began = time.perf_counter()
        evaluations, best = tuner(launch, kernel)
        wall = time.perf_counter() - began
        winner_ms = tw.benchmark(lambda launch=launch, best=best: launch(**best)).median_ms
        values = ",".join(f"{key}={value}" for key, value in best.items())
        row(name, f"{wall:.1f}", evaluations, f"{winner_ms:.3f}", values)


def driver_calls(function, scalars, arrays):
    """`cuLaunchKernel` through ctypes, and a function that does nothing, called alike."""
    values = [*map(np.array, scalars), *(np.array(array.data.ptr, "u8") for array in arrays)]
    addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
    addresses.keep_alive = values
    arguments = ctypes.c_void_p(function), 1, 1, 1, 32, 1, 1, 0, None, addresses, None
    start, idle = ctypes.CDLL("libcuda.so.1").cuLaunchKernel, ctypes.CDLL(None).pthread_self
    if start(*arguments) != 0:
        sys.exit("cuLaunchKernel failed")
    return lambda: start(*arguments), lambda: idle(*arguments)


def launch():
    import cupy
    import torch

    source = 'extern "C" __global__ void add(int n, float a, const float* x, float* y) {}'
    ours, raw = tw.Kernel(source, block=32, size="n"), cupy.RawKernel(source, "add")
    tensors, arrays = [*torch.zeros(2, 32, device="cuda")], [*cupy.zeros((2, 32), "f4")]
    scalars = np.int32(32), np.float32(2)
    calls = {
        "`tw.Kernel` on PyTorch's tensors": lambda: ours(32, 2.0, *tensors),
        "`tw.Kernel` on CuPy's arrays": lambda: ours(32, 2.0, *arrays),
        "`cupy.RawKernel`": lambda: raw((1,), (32,), (*scalars, *arrays)),
    }
    calls["driver"], calls["ctypes"] = driver_calls(raw.kernel.ptr, scalars, arrays)
    # They take turns, so that none pays alone for a cold launch queue or a busy host.
    times = {name: [] for name in calls}
    for _, (name, call) in itertools.product(range(20), calls.items()):
        times[name] += [seconds(call) for _ in range(500)]
    medians = {name: 1e6 * statistics.median(samples) for name, samples in times.items()}
    bare = medians.pop("driver") - medians.pop("ctypes")
    table("A warm launch with four arguments", "On the host, µs", "Over CUDA's own")
    for name, median in {"`cuLaunchKernel` alone": bare, **medians}.items():
        row(name, f"{median:.1f}", f"{median - bare:.1f}")


def main():
    comparisons = {one.__name__: one for one in (transpose, gemm, stencil, triton, launch)}
    if not set(sys.argv[1:]) <= set(comparisons) or tw.gpu_count() == 0:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TILEWRIGHT_STORE"] = os.environ["XDG_CACHE_HOME"] = folder
        print(tw.device_name())
        for name in sys.argv[1:] or comparisons:
            comparisons[name]()


if __name__ == "__main__":
    main()
