"""CUDA source, which is given as its text or as its file."""

from __future__ import annotations

import hashlib
import os
import tempfile
from pathlib import Path

from . import _core

Source = str | os.PathLike[str]


def is_text(source: Source) -> bool:
    """Every function has a brace, and no ordinary file name does."""
    return isinstance(source, str) and ("{" in source or "\n" in source)


def file_of(source: Source) -> Path:
    """Worker processes and profilers need a file, so a text gets one in the user's own cache."""
    if not is_text(source):
        return Path(source).expanduser().absolute()
    text = str(source).encode()
    cache = Path(os.fsdecode(_core.cache_folder()))
    path = cache / "python" / hashlib.sha256(text).hexdigest()[:32] / "kernel.cu"
    if not path.exists() or path.read_bytes() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(text)
        os.replace(draft.name, path)  # Another process may be reading it.
    return path
