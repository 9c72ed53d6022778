"""Runs each block of Python in the manual as a script of its own."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

import tilewright as tw

ROOT = Path(__file__).resolve().parents[2]
GPU_LIBRARIES = {"torch", "cupy", "triton", "kernel_tuner"}


def imports_of(code):
    return set(re.findall(r"^(?:import|from) (\w+)", code, re.MULTILINE))


def blocks():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        found = re.findall(r"^```python\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
        for i, code in enumerate(found):
            needs = sorted(imports_of(code) & GPU_LIBRARIES)
            marks = [pytest.mark.gpu] if needs else []
            yield pytest.param(code, id="-".join([page.stem, str(i + 1), *needs]), marks=marks)


@pytest.mark.parametrize("code", list(blocks()))
def test_the_manuals_code_runs(code, tmp_path, monkeypatch):
    for module in imports_of(code):
        pytest.importorskip(module)
    for example in ROOT.glob("examples/*.cu"):
        shutil.copy(example, tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("block.py").write_text(code)  # Triton reads a kernel's source from its file.
    try:
        runpy.run_path("block.py")
    except tw.InputError as error:
        # By then the kernel has been compiled, and its arguments have been checked.
        if tw.gpu_count() > 0 or "needs an NVIDIA GPU" not in str(error):
            raise
