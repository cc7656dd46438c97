"""Calling a function that may never return."""

from __future__ import annotations

import io
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from gym_dp.numerics.threads import raise_in

Result = TypeVar("Result")


class EndlessError(Exception):
    """The function was still running. `frames` say where."""

    def __init__(self, frames: list[traceback.FrameSummary]) -> None:
        self.frames = frames


class _Stop(BaseException):
    """No `except Exception` in the function catches this."""


class _Nowhere(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


def call_within(seconds: float, function: Callable[[], Result]) -> Result:
    """The function's result or exception, or else `EndlessError`. It reads and prints nothing.

    A thread needs no signals and no pickling, so this works on every system, and for a notebook's functions.
    """
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        with suppress(_Stop):
            try:
                results.append(function())
            except (Exception, SystemExit) as error:
                errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    with _silence():
        thread.start()
        try:
            thread.join(seconds)
            if frame := sys._current_frames().get(thread.ident or 0) if thread.is_alive() else None:
                raise EndlessError(traceback.extract_stack(frame))
        finally:
            _stop(thread)
    if errors:
        raise errors[0]
    return results[0]


def _stop(thread: threading.Thread) -> None:
    """Again and again, since a bare `except:` may swallow it. One that sleeps gets it when it wakes."""
    for _ in range(100):
        if not thread.is_alive():
            return
        raise_in(thread, _Stop)
        thread.join(0.01)


@contextmanager
def _silence() -> Iterator[None]:
    streams: Any = sys.stdin, sys.stdout, sys.stderr
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), _Nowhere(), _Nowhere()
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
