"""Opening the window, and what it shows before there is anything to watch."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from gym_dp.numerics.jit import is_compiling
from gym_dp.view.pictures import style
from gym_dp.view.window.canvas import Canvas, pygame
from gym_dp.view.window.display import Window, asks_to_close
from gym_dp.view.window.playback.background import Latest

Result = TypeVar("Result")

COMPILING = "Compiling… This is needed only the first time."
FRAMES_PER_SECOND = 20


@contextmanager
def opened(size: tuple[int, int]) -> Iterator[Window]:
    """A window that stays lively while other threads work."""
    with closing(Window("gym_dp", size)) as window:
        interval, repeat = sys.getswitchinterval(), pygame.key.get_repeat()
        # A frame gives up the GIL many times, and a planner in plain Python would keep it 5 ms each time.
        sys.setswitchinterval(0.0002)
        pygame.key.set_repeat(350, 50)
        try:
            yield window
        finally:
            sys.setswitchinterval(interval)
            pygame.key.set_repeat(*repeat)


def wait_for(window: Window, job: Callable[[], Result]) -> Result | None:
    """Do the job while the window says so. None if the user closes the window first."""
    work: Latest[Result] = Latest()
    work.ask(job)
    while (finished := work.poll()) is None:
        canvas, note = Canvas(window.size), COMPILING if is_compiling() else "Preparing the model…"
        canvas.text(note, canvas.surface.get_rect().center, canvas.px(21), style.MUTED)
        window.show(canvas, FRAMES_PER_SECOND)
        if any(map(asks_to_close, window.events())):
            return None
    return finished.result()
