"""Cutting a long compiled job into calls that are short enough for Ctrl-C and a progress bar."""

from __future__ import annotations

import time
from collections.abc import Iterator

SECONDS_PER_CALL = 0.03
FIRST_CALL, LARGEST_CALL = 16, 2**20


def call_sizes() -> Iterator[int]:
    """How many steps to take in each call. The job's answer must not depend on where it is cut."""
    size = FIRST_CALL
    while True:
        started = time.perf_counter()
        yield size
        quick = time.perf_counter() - started < SECONDS_PER_CALL
        size = min(2 * size, LARGEST_CALL) if quick else max(size // 2, 1)
