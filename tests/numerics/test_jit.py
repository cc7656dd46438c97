import os
import subprocess
import sys

import pytest

FULL_DISK = """
import resource
from gym_dp.numerics.jit import kernel

@kernel
def double(number):
    return 2 * number

resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
print(double.compiled()(21))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of a file")
def test_a_kernel_runs_when_the_cache_has_no_room(tmp_path):
    (script := tmp_path / "script.py").write_text(FULL_DISK)
    assert subprocess.check_output([sys.executable, script], text=True, timeout=120) == "42\n"


ALARM = """
import signal
import numpy as np
from gym_dp.numerics.jit import kernel

@kernel
def count(calls, steps):
    calls[0] += 1
    for _ in range(steps):
        calls[1] = calls[1] / 2 + 1

def ring(*_):
    raise TimeoutError

count.compiled()(np.zeros(2), 1)
signal.signal(signal.SIGALRM, ring)
signal.setitimer(signal.ITIMER_REAL, 0.02)
try:
    count(calls := np.zeros(2), 10**8)
except TimeoutError:
    print(calls[0])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no alarm signal")
def test_an_alarm_during_a_kernel_is_not_taken_for_a_damaged_cache(tmp_path):
    (script := tmp_path / "script.py").write_text(ALARM)
    assert subprocess.check_output([sys.executable, script], text=True, timeout=120) == "1.0\n"


DAMAGED_CACHE = """
import os
from pathlib import Path
from numba.core.event import install_recorder
from gym_dp.numerics.jit import kernel

def run():
    def double(number):
        return 2 * number

    with install_recorder("numba:compile") as compilations:
        assert kernel(double).compiled()(21) == 42
    return "compiled" if compilations.buffer else "loaded"

run()
for suffix in "nbi", "nbc":
    for damage in lambda data: b"", lambda data: data[: len(data) // 2], lambda data: b"Ino number\\n":
        (file,) = Path(os.environ["NUMBA_CACHE_DIR"]).rglob(f"*.{suffix}")
        file.write_bytes(damage(file.read_bytes()))
        print(run(), run())
"""


def test_a_damaged_cache_is_repaired(tmp_path):
    (script := tmp_path / "script.py").write_text(DAMAGED_CACHE)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    printed = subprocess.check_output([sys.executable, script], text=True, timeout=120, env=env)
    assert printed.splitlines() == ["compiled loaded"] * 6


def test_a_terminal_is_told_of_compiling_but_not_of_loading(tmp_path):
    program = (
        "import sys, numpy as np; sys.stderr.isatty = lambda: True; from gym_dp.numerics import linear; "
        "first, x = np.zeros(2, np.uint32), np.zeros(1); "
        "linear.relax.compiled()(linear.Matrix(first, first, x, 1), x, x, x)"
    )
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [
        subprocess.run(
            [sys.executable, "-c", program], env=variables, capture_output=True, text=True, check=True
        )
        for _ in range(2)
    ]
    assert [run.stderr.count("is compiling") for run in runs] == [1, 0]
