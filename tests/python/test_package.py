import ast
import importlib.util
import inspect
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tilewright as tw
from tilewright import _core


def python(*arguments, **variables):
    run = subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


def test_the_command_has_the_packages_version():
    assert python("-m", "tilewright", "--version") == tw.__version__


def test_without_a_gpu_it_runs_on_the_cpu_and_imports_no_framework():
    code = """
import sys, numpy, tilewright as tw
print(tw.device_name()[:3], tw.gemm(numpy.ones((1, 3)), numpy.ones((3, 1))).item())
assert not {"torch", "cupy", "jax", "scipy"} & set(sys.modules)
"""
    assert python("-c", code, CUDA_VISIBLE_DEVICES="") == "CPU 3.0"


def test_a_forked_child_can_work_too():
    code = """
import multiprocessing, numpy, tilewright as tw
def work(limit):
    return tw.transpose(numpy.ones((1000, 900)), memory_limit=limit).shape
limits = [None, "1MiB"]
[work(limit) for limit in limits]
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map_async(work, limits).get(60))
"""
    assert python("-c", code, CUDA_VISIBLE_DEVICES="") == "[(900, 1000), (900, 1000)]"


def test_python_may_exit_while_a_daemon_thread_is_in_a_call():
    code = """
import threading, numpy, tilewright as tw
a, started = numpy.ones((200, 200)), threading.Event()
def work():
    while True:
        tw.gemm(a, a)
        started.set()
threading.Thread(target=work, daemon=True).start()
print(started.wait(60))
"""
    assert python("-c", code, CUDA_VISIBLE_DEVICES="") == "True"


def test_the_stub_has_exactly_the_bindings_names():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(body):
        named = [getattr(node, "target", node) for node in body]
        return public(getattr(node, "name", getattr(node, "id", "_")) for node in named)

    stub = ast.parse(Path(tw.__file__).with_name("_core.pyi").read_text()).body
    assert declared(stub) == public(dir(_core))
    for node in stub:
        if isinstance(node, ast.ClassDef):
            assert declared(node.body) == public(dir(getattr(_core, node.name)))


def test_everything_public_has_a_docstring():
    for name in tw.__all__:
        public = getattr(tw, name)
        members = vars(public).items() if inspect.isclass(public) else []
        for one in [public, *(m for key, m in members if key[0] != "_" and callable(m))]:
            assert inspect.getdoc(one), one


USES = {
    "torch": "a = torch.ones(8, 8, device='cuda'); assert (tw.gemm(a @ a, a) == 64).all()",
    "cupy": "a = cupy.ones((8, 8)); assert (tw.gemm(a @ a + 0, a) == 64).all()",
    "jax": "a = jax.numpy.ones((8, 8)); assert (tw.gemm(a @ a, a) == 64).all()",
}


@pytest.mark.gpu
class TestGpuPackage:
    @pytest.mark.parametrize(("other", "is_first"), list(itertools.product(USES, [True, False])))
    def test_it_shares_a_process_whichever_comes_first(self, other, is_first):
        if importlib.util.find_spec(other) is None:
            pytest.skip(f"needs {other}")
        ours = "import numpy, tilewright as tw; tw.transpose(numpy.ones((4, 4)))"
        steps = [f"import {other}", ours] if is_first else [ours, f"import {other}"]
        assert python("-c", "\n".join([*steps, USES[other], "print('done')"])) == "done"
