"""Work that must not hold up a frame."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Latest(Generic[Result]):
    """Runs one job at a time. Of those asked for meanwhile, only the last is ever started."""

    def __init__(self) -> None:
        self._running: Future[Result] | None = None
        self._waiting: Callable[[], Result] | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None or self._waiting is not None

    def ask(self, job: Callable[[], Result]) -> None:
        self._waiting = job

    def poll(self, wait: bool = False) -> Future[Result] | None:
        """Keep the work going, and hand over a job that has just finished."""
        if self._running is None and self._waiting is not None:
            self._running = Future()
            # Not an executor, whose threads would keep the process alive after the window has closed.
            threading.Thread(target=_work, args=(self._waiting, self._running), daemon=True).start()
            self._waiting = None
        if self._running is None or not (wait or self._running.done()):
            return None
        finished, self._running = self._running, None
        finished.exception()
        return finished


def _work(job: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(job())
    except Exception as error:
        future.set_exception(error)
