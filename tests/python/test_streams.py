"""Each test first keeps a stream busy, so that work on another stream would overtake it."""

import numpy as np
import pytest

import tilewright as tw

ADD = "__global__ void add(int n, const float* x, float* y) { y[threadIdx.x] += x[threadIdx.x]; }"
TWICE = "__device__ float map(float x, long long) { return 2 * x; }"
SPIN = """
extern "C" __global__ void spin() { for (long long t = clock64(); clock64() - t < 100000000;) {} }
"""
CYCLES = 100_000_000


def chain(a, add):
    """Gives (2 a^T) a + a, through every kind of call."""
    c = tw.gemm(tw.map(TWICE, tw.transpose(a)), a)
    add(1024, a, c)
    return c


def expected(value):
    return np.full((32, 32), 64 * value * value + value)


@pytest.fixture
def add():
    return tw.Kernel(ADD, block="n", grid=1)


@pytest.mark.gpu
class TestGpuStreams:
    def test_work_is_enqueued_on_a_side_stream_of_torch(self, torch, add):
        side = torch.cuda.Stream()
        with torch.cuda.stream(side):
            a = torch.zeros(32, 32, device="cuda")
            chain(a, add).cpu()
            torch.cuda._sleep(10 * CYCLES)
            a.fill_(3)
            c = chain(a, add)
            assert not side.query()
            assert np.array_equal(c.cpu().numpy(), expected(3))

    def test_work_is_enqueued_on_a_stream_of_cupy(self, cupy, add):
        with cupy.cuda.Stream(non_blocking=True):
            a = cupy.zeros((32, 32), "f4")
            chain(a, add).get()
            cupy.RawKernel(SPIN, "spin")((1,), (1,), ())
            a.fill(3)
            assert np.array_equal(chain(a, add).get(), expected(3))

    def test_torch_and_cupy_may_be_on_different_streams(self, torch, cupy):
        with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
            a, b = torch.zeros(32, 32, device="cuda"), cupy.zeros((32, 32), "f4")
            out = cupy.zeros((32, 32), "f4")
            tw.gemm(a, b, out)
            cupy.RawKernel(SPIN, "spin")((1,), (1,), ())
            b.fill(2)
            torch.cuda._sleep(CYCLES)
            a.fill_(3)
            assert (tw.gemm(a, b, out).get() == 192).all()

    def test_a_host_result_waits_for_the_stream_of_torch(self, torch):
        with torch.cuda.stream(torch.cuda.Stream()):
            a, out = torch.zeros(8, 4, device="cuda"), np.zeros((4, 8), "f4")
            tw.transpose(a, out=out)
            torch.cuda._sleep(CYCLES)
            a.fill_(3)
            assert (tw.transpose(a, out=out) == 3).all()

    def test_work_that_jax_has_not_finished_is_waited_for(self, jax):
        a = jax.numpy.eye(4096)
        for _ in range(20):
            a = a @ a
        assert np.array_equal(np.asarray(tw.transpose(a + 1)), np.eye(4096) + 1)

    @pytest.mark.parametrize("warm", [True, False])
    def test_calls_are_captured_in_a_graph_of_torch(self, torch, warm):
        add = tw.Kernel(ADD, block="n", grid=1)
        whole = torch.zeros(64, 64, device="cuda")
        if warm:
            chain(whole[:32, :32].contiguous(), add)
        graph = torch.cuda.CUDAGraph()
        # JAX polls its streams from a thread of its own, which would spoil a global capture.
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            c = chain(tw.transpose(whole[::2, ::2]), add)
            d = tw.gemm(whole[::2, ::2], whole[::2, ::2], math="split")
        del add
        tw.release_memory()
        for value in (2, 3):
            whole.fill_(value)
            graph.replay()
            assert np.array_equal(c.cpu().numpy(), expected(value))
            assert (d == 32 * value * value).all()

    def test_benchmark_counts_a_side_stream_of_torch(self, torch):
        side = torch.cuda.Stream()

        def work():
            with torch.cuda.stream(side):
                torch.cuda._sleep(CYCLES // 10)

        timed = tw.benchmark(work, time_budget="20ms")
        assert timed.median_ms > 2  # No GPU runs at 5 GHz.
        assert not timed.host_bound
