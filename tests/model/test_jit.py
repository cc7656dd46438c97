import subprocess
import sys

import pytest

FULL_DISK = """
import resource
from gym_dp.model.jit import kernel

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
