"""Fixtures. Where there is a GPU, calls on host arrays use it, and so test the streaming too."""

import os
import signal

import numpy as np
import pytest

import tilewright as tw

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Or JAX takes most of the GPU's memory.
# A shell script's background jobs start with SIGINT ignored, and a test of Ctrl-C would then hang.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and tw.gpu_count() == 0:
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_STORE", str(tmp_path / "store"))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


class Arrays:
    """Converts between NumPy and one library on one device, without the code under test."""

    def __init__(self, library, on_gpu):
        self.name = library
        self.on_gpu = on_gpu
        self.module = pytest.importorskip(library)

    def make(self, values):
        if self.name == "torch":
            bits = np.array(values).reshape(-1).view(np.uint8)
            tensor = self.module.from_numpy(bits).view(getattr(self.module, values.dtype.name))
            return tensor.reshape(values.shape).to("cuda" if self.on_gpu else "cpu")
        if self.name == "jax":
            device = self.module.devices("gpu" if self.on_gpu else "cpu")[0]
            return self.module.device_put(values, device)
        return self.module.array(values)

    def read(self, array):
        if self.name == "torch":
            bits = array.cpu().contiguous().reshape(-1).view(self.module.uint8).numpy()
            return bits.view(str(array.dtype).removeprefix("torch.")).reshape(array.shape)
        return array.get() if self.name == "cupy" else np.asarray(array)


ON_THE_HOST = [pytest.param((name, False), id=name) for name in ("numpy", "torch", "jax")]
ON_A_GPU = [
    pytest.param((name, True), id=f"gpu_{name}", marks=pytest.mark.gpu)
    for name in ("torch", "cupy", "jax")
]


@pytest.fixture(params=ON_THE_HOST + ON_A_GPU)
def arrays(request):
    return Arrays(*request.param)


@pytest.fixture(params=[one for one in ON_THE_HOST + ON_A_GPU if "jax" not in one.id])
def mutable_arrays(request):
    return Arrays(*request.param)


@pytest.fixture(params=ON_A_GPU[:2])
def gpu_arrays(request):
    return Arrays(*request.param)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")
