"""A model's picture, with its colour scale. The parts that stand still are drawn once and kept."""

from __future__ import annotations

import numpy as np

from gym_dp.model.layout import TableLayout
from gym_dp.model.outline import Outline
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scale, Scene, Walk
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.window.camera import Camera
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters import painter_for
from gym_dp.view.window.painters.base import nearest_state

SCALE_HEIGHT = 30


class Stage:
    def __init__(self, mdp: Outline, table: TableLayout | None = None) -> None:
        self.painter = painter_for(mdp, table)
        self._followed: int | None = None
        self.area = Rect(0, 0, 1, 1)
        """Where the picture was last drawn, without its scale."""
        self._still: tuple[object, Canvas] | None = None

    def draw(
        self,
        canvas: Canvas,
        area: Rect,
        scene: Scene,
        camera: Camera,
        walk: Walk | None = None,
        marks: tuple[tuple[int | None, style.Colour], ...] = (),
    ) -> None:
        self.area = area.copy()
        self.area.height -= canvas.px(SCALE_HEIGHT) * (scene.numbers is not None)
        lit = next((marked for marked, colour in marks if colour == style.LIT), None)
        if (busy := nearest_state(walk) if lit is None and walk else lit) is not None:
            self._follow(busy)
        key = scene, self.area.size, camera, canvas.unit, self.painter.page
        if self._still is None or self._still[0] != key:
            self._still = key, Canvas(self.area.size, canvas.unit)
            self.painter.paint(self._still[1], Rect(camera.frame(*self.area.size)), scene)
        picture = canvas.part(self.area)
        picture.paste(self._still[1])
        for marked, colour in marks:
            if marked is not None:
                self.painter.mark(picture, marked, colour)
        if walk is not None:
            self.painter.paint_agent(picture, scene, walk)
        written = [(text, place.move(self.area.topleft)) for text, place in picture.written]
        canvas.written += [(text, place) for text, place in written if place.colliderect(self.area)]
        if scene.numbers is not None and (scale := self.painter.scale(scene)) is not None:
            _draw_scale(canvas, (area.centerx, area.bottom - canvas.px(15)), area.width, scale)

    def _follow(self, state: int) -> None:
        """Turn to the state's page. A page that was turned by hand stays until another state is followed."""
        if state != self._followed and not self.painter.mdp.terminal[state]:
            self.painter.turn_to(state)
        self._followed = state

    def state_at(self, point: Point) -> int | None:
        if self._still is None or not self.area.collidepoint(point):
            return None
        return self.painter.state_at((point[0] - self.area.left, point[1] - self.area.top))


def _draw_scale(canvas: Canvas, at: tuple[int, int], room: int, scale: Scale) -> None:
    size, ends = canvas.px(13), scale.ends
    bar = Rect(0, 0, min(canvas.px(200), room // 5), canvas.px(11))
    bar.center = at
    canvas.image(scale.shade(np.linspace(*ends, 64)[None]), bar)
    canvas.box(bar, style.FAINT, outline=1)
    low = canvas.text(style.number(ends[0]), (bar.left - size / 2, at[1]), size, style.MUTED, "midright")
    canvas.text(scale.name, (low.left - size, at[1]), size, style.INK, "midright")
    high = canvas.text(style.number(ends[1]), (bar.right + size / 2, at[1]), size, style.MUTED, "midleft")
    x = high.right + size
    keys = (
        (scale.hopeless, style.HOPELESS, scale.has_hopeless),
        ("not visited", style.PAPER, scale.has_blanks),
    )
    for text, colour, needed in keys:
        if needed:
            swatch = Rect(x, bar.top, bar.height, bar.height)
            canvas.box(swatch, colour)
            canvas.box(swatch, style.FAINT, outline=1)
            x = canvas.text(text, (swatch.right + 4, at[1]), size, style.MUTED, "midleft").right + size
