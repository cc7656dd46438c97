"""Ending a user's function that neither yields nor returns."""

from __future__ import annotations

import threading

from gym_dp.numerics.jit import is_compiling
from gym_dp.numerics.threads import raise_in

SECONDS_OF_GRACE = 0.25


class Interrupted(BaseException):
    """Like `KeyboardInterrupt`, it passes through `except Exception`."""


def interrupt(thread: threading.Thread, patience: float) -> None:
    """Raise `Interrupted` in the thread unless it soon ends by itself. Wait up to `patience` seconds."""

    def insist() -> None:
        while thread.is_alive():
            if not is_compiling():  # Numba would be left half way.
                raise_in(thread, Interrupted)
            thread.join(SECONDS_OF_GRACE)

    timer = threading.Timer(SECONDS_OF_GRACE, insist)
    timer.daemon = True
    timer.start()
    thread.join(patience)
    if not thread.is_alive():
        timer.cancel()
        timer.join()
