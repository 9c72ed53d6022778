#!/usr/bin/env bash
# Installs the last commit with pip, as a wheel and from its git URL, each into a clean virtual
# environment, and uses it with the sources gone. Usage: PYTHON [CMAKE ARGS]
set -Eeuo pipefail
python=$1
export CMAKE_ARGS=${*:2}
# shellcheck source=tests/package/consumer.sh
source "$(dirname "$0")/consumer.sh"

export TMPDIR=$scratch CCACHE_BASEDIR=$scratch # pip builds in a folder that is new each time.
export CUDA_VISIBLE_DEVICES='' PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# installed_by ENVIRONMENT COMMANDS
installed_by() (
  git clone --quiet "$root" checkout
  "$python" -m venv "$1"
  PATH=$scratch/$1/bin:$PATH
  (cd checkout && TILEWRIGHT_URL=file://$PWD bash -ec "$2")
  rm -rf checkout

  tilewright tune transpose --shape 300x200 --max-evals 2 --out "$1-results" | grep transpose/f32
  python - <<'END'
import importlib.metadata, pathlib, sys
import numpy as np
import tilewright as tw

assert tw.__version__ == importlib.metadata.version("tilewright")
a = np.arange(6.0).reshape(2, 3)
assert np.array_equal(tw.gemm(a, tw.transpose(a)), a @ a.T)
assert {"py.typed", "_core.pyi"} <= {one.name for one in pathlib.Path(tw.__path__[0]).iterdir()}
licences = pathlib.Path(tw.__path__[0], "licenses")
assert "Redistribution" in (licences / "nanobind").read_text()
if pathlib.Path("/usr/share/doc/libopenblas-dev/copyright").exists():
    assert "OpenBLAS" in (licences / "libopenblas-dev").read_text()

loaded = {line.split()[-1] for line in open("/proc/self/maps")}
for name in ("libtilewright.", "libtilewright-openblas", "libgomp"):
    (path,) = [one for one in loaded if name in one]
    assert path.startswith(sys.prefix), path
assert all(one.startswith(sys.prefix) for one in loaded if "libfmt" in one or "openblas" in one)
END
)

installed_by wheel "$(block sh 'pip wheel')"
installed_by url "$(block sh 'git+' | grep git+)"
