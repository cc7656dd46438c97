"""A window on the screen."""

from __future__ import annotations

import os
import sys

from gym_dp.view.window.canvas import Canvas, pygame

SMALLEST = 640, 480
SCREEN_VARIABLES = "DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"


def has_display() -> bool:
    """Whether a window could be seen. Without a screen, SDL falls back on drivers that show nothing."""
    if sys.platform == "linux" and not any(map(os.environ.get, SCREEN_VARIABLES)):
        return False  # SDL would find the same, but print complaints while it looked.
    # SDL would turn a request to terminate the process into an event that only closes a window.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("dummy", "offscreen")


class Window:
    """One of possibly several, so it leaves pygame's own display, and other windows' events, alone."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        if not hasattr(pygame, "Window"):
            raise ImportError(
                "a window needs pygame-ce, but pygame has been installed over it. "
                "Run `pip uninstall -y pygame pygame-ce` and then `pip install pygame-ce`, "
                "which also runs programs written for pygame"
            )
        if pygame.display.get_driver() == "x11":
            # X takes finished pixels directly. SDL would go through OpenGL, which is slow with no GPU.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        width, height = pygame.display.get_desktop_sizes()[0]
        self._window = pygame.Window(title, (min(size[0], width), min(size[1], height)), resizable=True)
        self._window.minimum_size = min(size[0], SMALLEST[0]), min(size[1], SMALLEST[1])
        self._clock = pygame.time.Clock()
        self.open = True
        # Gymnasium's environments call pygame.quit() as they close, which takes every window with it.
        pygame.register_quit(self.close)

    @property
    def size(self) -> tuple[int, int]:
        return self._window.get_surface().get_size()

    def rename(self, title: str) -> None:
        self._window.title = title

    def events(self) -> list[pygame.Event]:
        mine = []
        for event in pygame.event.get():
            owner = getattr(event, "window", None)
            if owner is None or owner is self._window:
                mine.append(event)
            elif event.type == pygame.WINDOWCLOSE:
                pygame.event.post(event)
        return mine

    def show(self, canvas: Canvas, fps: float) -> float:
        """Show a frame, wait out its time, and return the seconds since the last one."""
        self._window.get_surface().blit(canvas.surface, (0, 0))
        self._window.flip()
        return self._clock.tick(fps) / 1000

    def close(self) -> None:
        if self.open and pygame.display.get_init():
            self._window.destroy()
            pygame.event.pump()  # On macOS a window lingers until its events are read.
        self.open = False


def asks_to_close(event: pygame.Event) -> bool:
    if event.type == pygame.KEYDOWN:
        return event.key in (pygame.K_ESCAPE, pygame.K_q)
    return event.type in (pygame.QUIT, pygame.WINDOWCLOSE)
