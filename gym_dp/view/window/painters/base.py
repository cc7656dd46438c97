"""A painter fits a picture on the canvas, finds the state under the mouse, and adds what moves."""

from __future__ import annotations

from abc import ABC, abstractmethod

from gym_dp.model.outline import Outline
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scale, Scene, Walk
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.window.canvas import Canvas, Rect


class Painter(ABC):
    """Draws one model. The other methods refer to the picture that `paint` drew last."""

    aspect = 1.5
    """The width over the height that suits the picture."""
    most_zoom = 4.0
    draws_q_values = True
    has_room_for_q_values = False
    """Whether they can all be read without zooming in."""

    def __init__(self, mdp: Outline) -> None:
        self.mdp = mdp

    @abstractmethod
    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        """Draw the scene into `frame`, which is larger than the canvas when the user has zoomed in."""

    @abstractmethod
    def state_at(self, point: Point) -> int | None:
        """The state under the mouse."""

    @abstractmethod
    def mark(self, canvas: Canvas, state: int, colour: style.Colour) -> None:
        """Single out one state."""

    @property
    def page(self) -> tuple[int, int]:
        """Which part of the states is on show, and how many parts there are."""
        return 0, 1

    def turn(self, step: int) -> None:  # noqa: B027
        """Show a later or an earlier page."""

    def turn_to(self, state: int) -> None:  # noqa: B027
        """Show the page that has this state."""

    def scale(self, scene: Scene) -> Scale | None:
        """The colour scale that the picture needs beside it, if it needs one."""
        return scene.scale

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        self.mark(canvas, nearest_state(walk), style.AGENT)


def nearest_state(walk: Walk) -> int:
    return walk.trail[-2] if walk.progress < 0.5 and len(walk.trail) > 1 else walk.trail[-1]


def between(begin: Point, end: Point, progress: float) -> Point:
    """A point on a move that starts and stops gently."""
    share = progress * progress * (3 - 2 * progress)
    return begin[0] + (end[0] - begin[0]) * share, begin[1] + (end[1] - begin[1]) * share
