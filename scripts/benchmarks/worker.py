"""Times one task in this process, by the same rule for gym_dp and for every peer."""

from __future__ import annotations

import gc
import json
import pickle
import re
import resource
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from .tasks import Work

SECONDS_FOR_REPEATS = 3.0


def timed(call: Callable[..., Any], *arguments: Any, limit: float) -> tuple[Any, float]:
    # An unhandled SIGALRM ends the process even in the middle of compiled code.
    signal.setitimer(signal.ITIMER_REAL, limit)
    started = time.perf_counter()
    result = call(*arguments)
    seconds = time.perf_counter() - started
    signal.setitimer(signal.ITIMER_REAL, 0)
    return result, seconds


def peak_bytes() -> int:
    # getrusage would count the parent's memory as well.
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(
    task: str,
    options: dict[str, Any],
    warm_up: dict[str, Any] | None,
    repeats: int,
    cut_off: float,
    time_cap: float,
    memory_cap: int,
    answer_file: str,
) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (memory_cap, memory_cap))
    prepare: Callable[..., Work] = resolve_name(f"{__package__}.tasks.{task}")
    if warm_up is not None:
        work = prepare(**options | warm_up)
        timed(work.run, timed(work.build, limit=time_cap)[0], limit=time_cap)
    work = prepare(**options)
    builds: list[float] = []
    runs: list[float] = []
    while len(runs) < repeats and sum(builds + runs) < SECONDS_FOR_REPEATS:
        built = result = None  # Two models at once would double the peak.
        if not runs or runs[-1] > 0.005:  # Otherwise refilling the caches would be most of the time.
            gc.collect()
        built, seconds = timed(work.build, limit=time_cap)
        builds.append(seconds)
        result, seconds = timed(work.run, built, limit=time_cap if runs else cut_off)
        runs.append(seconds)
    measured = {"seconds": min(runs), "build_seconds": min(builds), "peak_bytes": peak_bytes()}
    Path(answer_file).write_bytes(pickle.dumps(measured | work.read(result)))


if __name__ == "__main__":
    measure(**json.loads(sys.argv[1]))
