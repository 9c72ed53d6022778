"""Tunes, launches and streams GPU kernels, on the arrays of NumPy, PyTorch, CuPy and JAX.

    import tilewright as tw

    tw.transpose(a, axes=(2, 0, 1), memory_limit="256MiB")
    kernel = tw.Kernel("saxpy.cu", params={"BLOCK": [128, 256]}, block="BLOCK", size="n")
    kernel.tune(n, 2.0, x, y, reference=2 * x + y)
    kernel(n, 2.0, x, y)
    tw.benchmark(lambda: a @ b).median_ms

Without a GPU, the built-in operations and the timer run on the CPU.
"""

from . import _core
from ._builtins import gemm, pinned, transpose
from ._callables import benchmark, tune, tuned_parameters
from ._contexts import device_name, gpu_count, release_memory
from ._errors import Error, InputError, OutOfMemory
from ._factors import Factors
from ._kernel import Kernel
from ._map import map
from ._progress import Progress
from ._results import Measurement, TuneResult
from ._streaming import Split, SplitGrid

__version__: str = _core.VERSION

__all__ = [
    "Error",
    "Factors",
    "InputError",
    "Kernel",
    "Measurement",
    "OutOfMemory",
    "Progress",
    "Split",
    "SplitGrid",
    "TuneResult",
    "benchmark",
    "device_name",
    "gemm",
    "gpu_count",
    "map",
    "pinned",
    "release_memory",
    "transpose",
    "tune",
    "tuned_parameters",
]
