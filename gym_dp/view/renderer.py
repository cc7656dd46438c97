"""Gymnasium's render modes, for any model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gym_dp.model.outline import Outline
from gym_dp.view.pictures.ansi import as_text
from gym_dp.view.pictures.scene import Scene, Walk
from gym_dp.view.window.camera import Camera

if TYPE_CHECKING:
    from gym_dp.view.window.canvas import Canvas
    from gym_dp.view.window.display import Window
    from gym_dp.view.window.stage import Stage

MODES = ("human", "rgb_array", "ansi")


class Renderer:
    """Draws a model with the agent in it. Nothing is planned, so there are no values.

    >>> from gym_dp import MDP
    >>> mdp = MDP.from_P({"high": {"fall": [(1.0, "low", -1.0, True)]}})
    >>> Renderer(mdp, "ansi").render(1, 0)
    'state low, after fall\\n'
    """

    def __init__(self, mdp: Outline, render_mode: str, fps: float = 4) -> None:
        if render_mode not in MODES:
            raise ValueError(f"render_mode is {render_mode!r}, but must be one of {', '.join(MODES)}")
        self.mdp, self.render_mode, self.fps = mdp, render_mode, fps
        self._scene = Scene(mdp)
        self._stage: Stage | None = None
        self._window: Window | None = None
        self._dismissed = False

    def render(self, state: int | None, last_action: int | None = None) -> Any:
        """Text, or a (height, width, 3) array, or nothing after drawing in the window."""
        if self.render_mode == "ansi":
            return as_text(self.mdp, state, last_action)
        walk = None if state is None else Walk([state], last_action)
        if self.render_mode == "rgb_array":
            return self._draw(self._size(), walk).pixels()
        from gym_dp.view.window.display import Window, asks_to_close, has_display

        if self._dismissed or not has_display():
            return None
        if self._window is None or not self._window.open:
            self._window = Window("gym_dp", self._size())
        if any(map(asks_to_close, self._window.events())):
            # The user's program carries on, without the window and at full speed.
            self.close()
            self._dismissed = True
        else:
            self._window.show(self._draw(self._window.size, walk), self.fps)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def _staged(self) -> Stage:
        from gym_dp.view.window.stage import Stage

        self._stage = self._stage or Stage(self.mdp)
        return self._stage

    def _size(self) -> tuple[int, int]:
        """In multiples of 16, which every video codec takes."""
        aspect = min(max(self._staged().painter.aspect, 0.5), 4.0)
        height = min(576, 896 / aspect)
        return 16 * round(height * aspect / 16), 16 * round(height / 16)

    def _draw(self, size: tuple[int, int], walk: Walk | None) -> Canvas:
        from gym_dp.view.window.canvas import Canvas

        canvas = Canvas(size)
        self._staged().draw(canvas, canvas.surface.get_rect(), self._scene, Camera(), walk)
        return canvas
