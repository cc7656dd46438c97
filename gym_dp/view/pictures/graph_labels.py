"""The words of a transition graph, and where they go."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gym_dp.view.pictures import style
from gym_dp.view.pictures.graph_layout import DIRECTIONS, Choice, Places, ink_of
from gym_dp.view.pictures.names import action_name, shortened
from gym_dp.view.pictures.scene import Scene

MOST_LABELS = 18
"""With more outcomes than this, only those of the chosen actions are labelled."""
_ALONG_EDGE = np.array([0.5, 0.4, 0.6, 0.3, 0.2, 0.7, 0.12, 0.8])
_WAYS = DIRECTIONS[::3].round(3)


class Label(NamedTuple):
    text: str
    anchors: Places
    colour: style.Colour
    bold: bool


class Spot(NamedTuple):
    middle: complex
    half: complex
    """Half the label's width and height."""
    covers_a_line: bool


def labels_of(scene: Scene, choices: list[Choice], chosen: set[tuple[int, int]]) -> list[Label]:
    """The most important first: names before odds, and the chosen actions before the others."""
    mdp, names, odds = scene.mdp, [], []
    for choice in sorted(choices, key=lambda choice: (choice.state, choice.action) not in chosen):
        best = (choice.state, choice.action) in chosen
        name = shortened(action_name(mdp, choice.action), 18)
        if scene.view == "q" and scene.values is not None:
            name += f": {style.number(scene.q_values_in(choice.state)[choice.action])}"
        names.append(Label(name, choice.stem[[-1, -3]], style.ACCENT if best else style.MUTED, True))
        for edge in choice.edges if best or mdp.known().rows.n_transitions <= MOST_LABELS else ():
            paid = (
                f"cost {style.number(-edge.reward)}" if mdp.minimize else f"r = {style.signed(edge.reward)}"
            )
            text = f"p = {edge.probability:.3g}" + f", {paid}" * bool(edge.reward)
            anchors = edge.path[(_ALONG_EDGE * len(edge.path)).astype(int)]
            odds.append(Label(text, anchors, style.INK if best else style.MUTED, False))
    return names + odds


def place_labels(
    labels: list[Label],
    centres: Places,
    choices: list[Choice],
    size_of: Callable[[Label], complex],
    frame: tuple[complex, complex],
) -> Iterator[tuple[Label, Spot]]:
    """Put each label beside an anchor, over the fewest lines and no other label, or else leave it out.

    `frame` is the middle and the half size of an area that the labels must not leave.
    """
    ink, middles, halves = ink_of(centres, choices), centres, np.full(len(centres), 0.9 + 0.9j)
    for label in labels:
        half = size_of(label) / 2
        shifts = np.sign(_WAYS.real) * half.real + 1j * np.sign(_WAYS.imag) * half.imag
        spots = (label.anchors[:, None] + shifts + _WAYS * (0.18 if label.bold else 0.08)).ravel()
        covered = _within(spots[:, None] - ink, half).sum(axis=1)
        free = ~_within(spots[:, None] - middles, halves + half).any(axis=1)
        free &= _within(spots - frame[0], frame[1] - half)
        if free.any():
            best = np.flatnonzero(free)[covered[free].argmin()]
            middles, halves = np.append(middles, spots[best]), np.append(halves, half)
            yield label, Spot(spots[best], half, bool(covered[best]))


def _within(offsets: Places, half: Any) -> Places:
    return np.asarray((np.abs(offsets.real) < half.real) & (np.abs(offsets.imag) < half.imag))
