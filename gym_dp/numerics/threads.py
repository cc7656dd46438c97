"""Splitting a job into pieces: short enough for Ctrl-C, and spread over threads."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Generic, TypeVar

from gym_dp.numerics.arrays import Indices

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Piece = TypeVar("Piece")
Result = TypeVar("Result")

ENTRIES_PER_PIECE = 8_000_000
# Below this, waking a thread costs more than the thread saves.
ENTRIES_PER_THREAD = 150_000


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def raise_in(thread: threading.Thread, kind: type[BaseException]) -> None:
    """It takes effect when the thread next runs Python code."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(kind))


class Workers:
    """Threads that belong to one run, so that a fork or another thread's run never meets them."""

    def __init__(self, threads: int | None = None) -> None:
        self._wanted = threads
        self._pool: ThreadPoolExecutor | None = None

    @cached_property
    def threads(self) -> int:
        return self._wanted or available_cores()

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def split(self, items: int, entries: int) -> list[slice]:
        """Cut a range of items that hold this many entries in all."""
        sharing = max(1, min(self.threads, entries // ENTRIES_PER_THREAD))
        count = sharing * (1 + entries // (sharing * ENTRIES_PER_PIECE))
        return [slice(*ends) for ends in pairwise(items * cut // count for cut in range(count + 1))]

    def start(self, job: Callable[[], Result]) -> Callable[[], Result]:
        """Begin a job on another thread. Calling what it returns waits for the result."""
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(self.threads - 1, "gym_dp")
        return self._pool.submit(job).result

    def map(self, job: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
        """Do the jobs, one per thread at a time. The calling thread works too."""
        results = []
        for first in range(0, len(pieces), self.threads):
            others = [self.start(partial(job, piece)) for piece in pieces[first + 1 : first + self.threads]]
            results.append(job(pieces[first]))
            results.extend(result() for result in others)
        return results

    def in_pieces(self, job: Callable[[Indices], Result], items: Indices, entries: int) -> list[Result]:
        """Do a job on parts of the items, which hold this many entries in all. One thread goes in order."""
        if entries < 2 * ENTRIES_PER_THREAD:
            return [job(items)]
        return self.map(lambda piece: job(items[piece]), self.split(len(items), entries))


ONE_THREAD = Workers(1)


class ThreadOwned(Generic[Result]):
    """The result of a long library call, which a thread of its own makes and, in the end, drops.

    Ctrl-C gets through while the call is waited for. It is then left to finish.
    """

    def __init__(self, job: Callable[[], Result]) -> None:
        from concurrent.futures import Future, wait

        held: list[Result] = []
        made: Future[None] = Future()
        released = threading.Event()

        def work() -> None:
            try:
                held.append(job())
            except Exception as error:
                made.set_exception(error)
                return
            made.set_result(None)
            released.wait()
            held.clear()

        def release() -> None:
            released.set()
            # SciPy spoils the exit status if the interpreter ends while the thread still holds its factors.
            if made.done() and thread is not threading.current_thread():
                thread.join()

        self._held, thread = held, threading.Thread(target=work, daemon=True)
        weakref.finalize(self, release)
        thread.start()
        while not made.done():
            wait([made], timeout=0.1)
        made.result()

    @property
    def value(self) -> Result:
        return self._held[0]


def interruptibly(job: Callable[[], Result]) -> Result:
    """Wait for a long library call in such a way that Ctrl-C gets through."""
    owner = ThreadOwned(job)
    return owner.value
