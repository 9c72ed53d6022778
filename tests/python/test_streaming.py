from pathlib import Path

import numpy as np
import pytest

import tilewright as tw

STENCIL = Path(__file__).resolve().parents[2] / "examples" / "stencil.cu"
SUM = """
__global__ void sum(const int* x, unsigned long long* total, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) atomicAdd(total, static_cast<unsigned long long>(x[i]));
}
"""


def stencil(halo=1, **options):
    declarations = {
        "split": {"in": tw.Split("width", halo), "out": tw.Split("width", write_only=True)},
        "split_grid": tw.SplitGrid("y", "BLOCK_Y"),
    }
    return tw.Kernel(
        STENCIL,
        params={"BLOCK_X": [64], "BLOCK_Y": [4, 8]},
        block=("BLOCK_X", "BLOCK_Y"),
        size=("width", "height"),
        **declarations | options,
    )


def smoothed(heat):
    edged = np.pad(heat, 1, "edge")
    return 0.2 * (heat + edged[1:-1, :-2] + edged[1:-1, 2:] + edged[:-2, 1:-1] + edged[2:, 1:-1])


@pytest.fixture
def heat(rng):
    return rng.random((1501, 703), np.float32)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split_grid": None}, "both"),
        ({"split_grid": "y"}, "SplitGrid"),
        ({"split_grid": ("w", 4)}, "Axis"),
        ({"split": {"in": "width"}}, "tw.Split"),
        ({"split": {"input": tw.Split("width")}}, "input is split"),
        ({"split": {"in": tw.Split("depth")}}, "depth"),
        ({"halo": -1}, "Halo"),
        ({"reduce": {"out": "sum"}}, "Reduce"),
        ({}, "needs an NVIDIA GPU"),
    ],
)
def test_a_wrong_declaration_is_named_even_without_a_gpu(heat, options, message):
    with pytest.raises(tw.InputError, match=message):
        stencil(**options).tune(heat, heat.copy(), 703, 1501, device="cpu")


@pytest.mark.gpu
class TestGpuStreaming:
    def test_a_memory_map_is_streamed_within_a_limit(self, heat, tmp_path):
        np.save(tmp_path / "heat.npy", heat)
        kernel, after = stencil(), np.zeros_like(heat)
        for limit in ("1MiB", "2MiB", None):
            after[:] = 0
            kernel(np.load(tmp_path / "heat.npy", "r"), after, 703, 1501, memory_limit=limit)
            np.testing.assert_allclose(after, smoothed(heat), rtol=1e-6)

    def test_two_maps_of_one_file_are_refused(self, heat, tmp_path):
        np.save(tmp_path / "heat.npy", heat)
        before, after = (np.load(tmp_path / "heat.npy", mode) for mode in ("r", "r+"))
        with pytest.raises(tw.InputError, match="both map"):
            stencil()(before, after, 703, 1501, memory_limit="1MiB")
        assert np.array_equal(before, heat)

    def test_it_is_tuned_streamed(self, heat):
        kernel, after = stencil(), np.zeros_like(heat)
        result = kernel.tune(
            heat, after, 703, 1501, reference=smoothed(heat), memory_limit="2MiB", max_evaluations=3
        )
        assert (result.failures, "streams" in result.best) == ([], True)
        assert "stencil/user/703x1501/pageable@2MiB" in result._repr_html_()
        kernel(heat, after, 703, 1501, memory_limit="2MiB")
        np.testing.assert_allclose(after, smoothed(heat), rtol=1e-6)

    def test_a_halo_that_is_too_small_is_an_error(self, heat):
        with pytest.raises(tw.InputError, match=r"\bin\b"):
            stencil(halo=0)(heat, np.zeros_like(heat), 703, 1501, memory_limit="1MiB")

    def test_a_sum_may_end_on_the_gpu(self, cupy):
        kernel = tw.Kernel(
            SUM,
            block=256,
            size="n",
            split={"x": tw.Split()},
            split_grid=tw.SplitGrid("x", 256),
            reduce={"total": "sum"},
        )
        x = np.arange(1_000_003, dtype=np.int32)
        for total in (np.zeros(1, np.uint64), cupy.zeros(1, np.uint64)):
            kernel(x, total, len(x), memory_limit="1MiB")
            assert total.item() == len(x) * (len(x) - 1) // 2
