"""Zoom and pan."""

from __future__ import annotations

from typing import NamedTuple


class Camera(NamedTuple):
    """The picture is `zoom` times the size of the stage, and the point (x, y) of it lies in the middle.

    Points are fractions, of the picture or of the stage, so resizing the window keeps the view.
    """

    zoom: float = 1.0
    x: float = 0.5
    y: float = 0.5

    def zoomed(self, factor: float, most: float, at: tuple[float, float] = (0.5, 0.5)) -> Camera:
        """Zoom, keeping still whatever lies under the point `at` of the stage."""
        zoom = min(max(self.zoom * factor, 1.0), most)
        shift = 1 / self.zoom - 1 / zoom
        return Camera(zoom, self.x + (at[0] - 0.5) * shift, self.y + (at[1] - 0.5) * shift).panned(0, 0)

    def panned(self, right: float, down: float) -> Camera:
        """Drag the picture, but never off the stage."""
        edge = 0.5 / self.zoom
        x, y = self.x - right / self.zoom, self.y - down / self.zoom
        return Camera(self.zoom, min(max(x, edge), 1 - edge), min(max(y, edge), 1 - edge))

    def kept_on(self, shape: float) -> Camera:
        """Never look at the blank margin alone. `shape` is the drawing's aspect over the stage's."""
        across, down = min(1.0, shape) / 2, min(1.0, 1 / shape) / 2
        x, y = min(max(self.x, 0.5 - across), 0.5 + across), min(max(self.y, 0.5 - down), 0.5 + down)
        return Camera(self.zoom, x, y)

    def frame(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Where the whole picture lies on a stage of this size: left, top, width, height."""
        left, top = width * (0.5 - self.x * self.zoom), height * (0.5 - self.y * self.zoom)
        return round(left), round(top), round(width * self.zoom), round(height * self.zoom)
