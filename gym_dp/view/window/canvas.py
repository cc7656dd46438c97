"""Smooth shapes and text on a pygame surface. Other modules take pygame from here, without its greeting."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.view.fonts import drawable, font_of, usual_font
from gym_dp.view.pictures import style
from gym_dp.view.pictures.shapes import DISC, Point, Shape
from gym_dp.view.pictures.style import Colour

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame
from pygame import Rect, Surface

__all__ = ["Canvas", "Rect", "Surface", "pygame"]

FINENESS = 4
RIGHT_TO_LEFT = re.compile(r"([\u0590-\u08ff]+(?: +[\u0590-\u08ff]+)*)")


@lru_cache(maxsize=128)
def _font(path: Path, size: int, bold: bool, leftwards: bool) -> pygame.font.Font:
    pygame.font.init()
    # Gymnasium's environments call pygame.quit() as they close, which ends the life of every font.
    pygame.register_quit(_font.cache_clear)
    font = pygame.font.Font(usual_font(bold) if path == usual_font() else path, size)
    if leftwards:
        font.set_direction(pygame.DIRECTION_RTL)
        font.set_script("Arab")  # It joins the letters of Arabic, and leaves Hebrew as it is.
    return font


def _runs(text: str, size: int, bold: bool) -> list[tuple[pygame.font.Font, str]]:
    """The stretches of a line that one font can write in one direction."""
    return [
        (_font(path, size, bold, place % 2 == 1), "".join(letters))
        for place, part in enumerate(RIGHT_TO_LEFT.split(drawable(text)))
        for path, letters in groupby(part, font_of)
        if path
    ]


@lru_cache(maxsize=4096)
def _width(text: str, size: int, bold: bool) -> int:
    return sum(font.size(letters)[0] for font, letters in _runs(text, size, bold))


@lru_cache(maxsize=2048)
def _lettering(text: str, size: int, bold: bool, colour: Colour) -> Surface:
    usual, runs = _font(usual_font(), size, bold, False), _runs(text, size, bold)
    if all(font is usual for font, _ in runs):
        return usual.render("".join(letters for _, letters in runs), True, colour)
    line, x = Surface((_width(text, size, bold), usual.get_height()), pygame.SRCALPHA), 0
    for font, letters in runs:
        x = line.blit(font.render(letters, True, colour), (x, usual.get_ascent() - font.get_ascent())).right
    return line


@lru_cache(maxsize=512)
def sprite(shape: Shape, radius: int, colour: Colour) -> Surface:
    """A shape drawn large and then shrunk, which smooths its edges."""
    side = 2 * radius + 2
    fineness = FINENESS if radius < 80 else 2
    large = Surface((side * fineness, side * fineness), pygame.SRCALPHA)
    large.fill((*colour, 0))
    for polygon in shape:
        pygame.draw.polygon(large, colour, ((np.array(polygon) * radius + side / 2) * fineness).tolist())
    return pygame.transform.smoothscale(large, (side, side))


class Canvas:
    """A surface to draw on. `unit` is the size of the interface: 1 suits a window of 1280 × 800."""

    def __init__(self, size: tuple[int, int], unit: float = 1.0) -> None:
        self.surface = Surface(size, depth=32)
        self.surface.fill(style.PAPER)
        self.unit = unit
        self.written: list[tuple[str, Rect]] = []
        """Every piece of text, and where it lies."""

    def px(self, units: float) -> int:
        return max(1, round(units * self.unit))

    def pixels(self) -> NDArray[np.uint8]:
        """(height, width, 3)."""
        flat = np.frombuffer(bytearray(pygame.image.tobytes(self.surface, "RGB")), np.uint8)
        return flat.reshape(self.surface.get_height(), self.surface.get_width(), 3)

    def part(self, area: Rect) -> Canvas:
        """An area of this canvas, with its own origin and edges."""
        part = Canvas((0, 0), self.unit)
        part.surface = self.surface.subsurface(area)
        return part

    def paste(self, other: Canvas) -> None:
        self.surface.blit(other.surface, (0, 0))
        self.written += other.written

    def measure(self, text: str, size: float, bold: bool = False) -> int:
        return _width(text, max(1, round(size)), bold)

    def fitting_size(self, texts: Sequence[str], size: float, width: float, bold: bool = False) -> int:
        """The largest size, up to `size`, at which the longest text is no wider than `width`."""
        longest = max(texts, key=len, default="")
        fitting = max(1, min(int(size), int(width * 40 / max(1, self.measure(longest, 40, bold)))))
        while fitting > 1 and self.measure(longest, fitting, bold) > width:
            fitting -= 1
        return fitting

    def text(
        self,
        text: str,
        at: Point,
        size: float,
        colour: Colour = style.INK,
        anchor: str = "center",
        *,
        bold: bool = False,
        width: float = math.inf,
        upright: bool = False,
    ) -> Rect:
        """Write one line, cut short with an ellipsis if it is wider than `width`."""
        while width < math.inf and len(text) > 1 and self.measure(text, size, bold) > width:
            text = text[:-2].rstrip() + "…"
        image = _lettering(text, max(1, round(size)), bold, colour)
        if upright:
            image = pygame.transform.rotate(image, 90)
        place = image.get_rect(**{anchor: (round(at[0]), round(at[1]))})
        if text:
            self.surface.blit(image, place)
            self.written.append((text, place))
        return place

    def wrap(self, text: str, size: float, width: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.measure(f"{lines[-1]} {word}", size) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    def box(self, area: Rect, colour: Colour, *, radius: int = 0, outline: int = 0) -> None:
        pygame.draw.rect(self.surface, colour, area, outline, radius)

    def stamp(self, shape: Shape, at: Point, radius: float, colour: Colour) -> None:
        whole = max(1, round(radius))
        corner = round(at[0]) - whole - 1, round(at[1]) - whole - 1
        self.surface.blit(sprite(shape, whole, colour), corner)

    def disc(self, at: Point, radius: float, colour: Colour, rim: Colour | None = None) -> None:
        if rim is not None:
            self.stamp(DISC, at, round(radius) + min(self.px(3), max(1, round(radius / 9))), rim)
        self.stamp(DISC, at, radius, colour)

    def line(self, points: ArrayLike, colour: Colour, width: float = 1.0) -> None:
        """A smooth line. pygame smooths only hairlines, so a thick one is several, side by side."""
        path = np.asarray(points, np.float64)
        if len(path) < 2:
            return
        along = np.gradient(path, axis=0)
        across = along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
        for offset in np.linspace(1 - width, width - 1, max(1, math.ceil(2 * width - 1))) / 2:
            pygame.draw.aalines(self.surface, colour, False, (path + offset * across).tolist())

    def image(self, colours: NDArray[Any], area: Rect, *, smooth: bool = False) -> None:
        """Stretch a (rows, columns, 3) array over an area."""
        data = np.ascontiguousarray(colours, np.uint8)
        small = pygame.image.frombuffer(data.data, (data.shape[1], data.shape[0]), "RGB")
        stretch = pygame.transform.smoothscale if smooth else pygame.transform.scale
        self.surface.blit(stretch(small, area.size), area)

    def ribbon(self, points: Sequence[Point], colour: Colour, width: int, opacity: int) -> None:
        """A broad line through which the picture stays legible."""
        if len(points) < 2:
            return
        path = np.array(points).round().astype(int)
        corner, far = path.min(axis=0), path.max(axis=0)
        area = Rect(*corner.tolist(), *(far - corner).tolist()).inflate(2 * width, 2 * width)
        area = area.clip(self.surface.get_clip())
        layer = Surface(area.size, pygame.SRCALPHA)
        local = (path - area.topleft).tolist()
        pygame.draw.lines(layer, (*colour, opacity), False, local, width)
        for joint in local if width > 3 else ():
            pygame.draw.circle(layer, (*colour, opacity), joint, width // 2)
        self.surface.blit(layer, area)
