import subprocess
import sys

PROGRAM = """
import logging, sys
from numba.core import caching
from overtone.kernels.jit import kernel

def refuse(self):
    raise PermissionError

if "read-only" in sys.argv:  # permissions do not bind root, whom tests often run as
    caching._CacheLocator.ensure_cache_path = refuse
logging.getLogger("overtone").setLevel("INFO")
logging.getLogger("overtone").addHandler(logging.StreamHandler(sys.stdout))

@kernel
def double(x):
    return 2 * x

print(double(2.5 if "float" in sys.argv else 21))
"""


def test_compiling_is_announced_and_a_read_only_cache_serves(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (program := tmp_path / "program.py").write_text(PROGRAM)

    def output(*flags):
        return subprocess.check_output([sys.executable, program, *flags], text=True)

    assert output() == "Compiling kernels for this processor. Each is compiled once.\n42\n"
    assert output("read-only") == "42\n"
    assert output("read-only", "float").endswith("NUMBA_CACHE_DIR to a writable folder.\n5.0\n")
