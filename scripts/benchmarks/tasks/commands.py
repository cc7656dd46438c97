"""Start-up times, each of a new interpreter."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
from tempfile import TemporaryDirectory

from . import Work


def python(arguments: list[str], empty_cache: bool = False) -> Work:
    def run(_: None) -> None:
        with TemporaryDirectory() as empty:
            cache = {"NUMBA_CACHE_DIR": empty} if empty_cache else {}
            if status := subprocess.call([sys.executable, *arguments], env=os.environ | cache):
                sys.exit(status)

    return Work(
        lambda: None,
        run,
        lambda _: {"peak_bytes": 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss},
    )
