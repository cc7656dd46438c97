"""A progress bar that costs nothing until it is shown."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BEFORE_SHOWING = 1.0


def someone_is_looking() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class ProgressBar:
    """By default it shows after a second, on a terminal or in a notebook. Leaving its context clears it."""

    def __init__(self, title: str, wanted: bool | None = None) -> None:
        self._title, self._wanted = title, wanted
        self._bar: Progress | None = None
        self._due = time.perf_counter() + (0.0 if wanted else SECONDS_BEFORE_SHOWING)

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def is_due(self) -> bool:
        """Whether to call `move` now. It is cheap enough to ask after every sweep."""
        return self._wanted is not False and time.perf_counter() >= self._due

    def move(self, fraction: float | None, note: str) -> None:
        """`fraction` is None when the end is not in sight."""
        self._due = time.perf_counter() + 0.1
        if self._bar is None:
            if not (self._wanted or someone_is_looking()):
                self._wanted = False
                return
            self._bar = _start_bar(self._title)
        total = None if fraction is None else 1.0
        self._bar.update(self._bar.task_ids[0], total=total, completed=fraction, note=note, refresh=True)


def _start_bar(title: str) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    # Rich's own notebook display needs ipywidgets; notebooks draw a terminal's bar without them.
    console = Console(stderr=True, force_jupyter=False, force_terminal=True)
    columns = "{task.description}", BarColumn(), "{task.fields[note]}", TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    bar.add_task(title, total=None, note="")
    bar.start()
    return bar
