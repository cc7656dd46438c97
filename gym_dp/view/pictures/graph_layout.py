"""Where the states, actions and arrows of a small model lie, in a space of its own."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.coordinates import line_of
from gym_dp.model.layout import BatteryLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline

Places: TypeAlias = NDArray[Any]
"""Points as complex numbers, x + iy, so that turning is multiplying. A state has the radius 1."""

MOST_STATES = 10
MOST_OUTCOMES = 36
PASSES = 3
DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
_ALONG = np.linspace(0, 1, 41)


class Edge(NamedTuple):
    probability: float
    reward: float
    path: Places


class Choice(NamedTuple):
    """An action of a state: a stem to a dot, from which the outcomes fan out."""

    state: int
    action: int
    stem: Places
    edges: list[Edge]


class _Option(NamedTuple):
    cost: float
    """How awkward the choice is, before others are considered."""
    choice: Choice
    ink: Places


def suits_a_graph(mdp: Outline) -> bool:
    if not isinstance(mdp, MDP):
        return False
    most_states = 4 if line_of(mdp) else MOST_STATES
    small = mdp.n_states <= most_states and mdp.rows.n_transitions <= MOST_OUTCOMES
    return small or isinstance(mdp.layout, BatteryLayout)


def ink_of(centres: Places, choices: list[Choice]) -> Places:
    """Points along everything that is drawn."""
    rims = (centres[:, None] + DIRECTIONS).ravel()
    paths = [edge.path for choice in choices for edge in choice.edges]
    return np.concatenate([rims, *paths, *(choice.stem for choice in choices)])


def arrange(mdp: Outline) -> tuple[Places, list[Choice]]:
    """States go on an ellipse. Each action in turn then takes the free spot that best faces its outcomes."""
    count = mdp.n_states
    ring = -np.exp(2j * np.pi * np.arange(count) / count) * (1j if count == 3 else 1)
    reach = 0.0 if count == 1 else 3.3 if count == 2 else max(4.0, count * 0.85)
    centres = reach * (1.35 * ring.real + 1j * ring.imag)
    pairs = [
        (state, action, mdp.known().outcomes(state, action))
        for state in np.flatnonzero(~mdp.terminal).tolist()
        for action in mdp.legal_actions(state)
    ]
    options = [[_option(centres, *pair, direction) for direction in DIRECTIONS] for pair in pairs]
    taken = [min(choices, key=lambda option: option.cost) for choices in options]
    for _ in range(PASSES):
        for number, choices in enumerate(options):
            others = taken[:number] + taken[number + 1 :]
            dots = np.array([other.choice.stem[-1] for other in others])
            ink = np.concatenate([dots, *(other.ink for other in others)])
            costs = [
                option.cost
                + np.maximum(0, 0.7 - np.abs(option.ink[:, None] - ink)).sum()
                + 20 * np.maximum(0, 2.3 - np.abs(option.choice.stem[-1] - dots)).sum()
                for option in choices
            ]
            taken[number] = choices[int(np.argmin(costs))]
    return centres, [option.choice for option in taken]


def _option(centres: Places, state: int, action: int, outcomes: list[Any], direction: complex) -> _Option:
    home = centres[state]
    away = [centres[to] - home for _, to, _, _ in outcomes if to != state]
    stem = home + direction * (1 + 1.6 * _ALONG[::4])
    edges = _edges(centres, state, stem[-1], direction, outcomes)
    ink = np.concatenate([stem[::2], *(edge.path[::3] for edge in edges)])
    # An action that only stays faces outwards; between two states, aslant, or the picture is a strip.
    outwards = (home or 1j) * (0.4 - 1j if len(centres) == 2 else 1)
    turn = np.abs(np.angle(direction / np.array(away or [outwards])))
    cost = (14 if away else 3) * np.mean(turn**2) + 0.1 * direction.imag * np.sign(home.real)
    cost += 30 * np.count_nonzero(np.abs(ink[:, None] - np.delete(centres, state)) < 0.99)
    return _Option(float(cost), Choice(state, action, stem, edges), ink)


def _edges(centres: Places, state: int, dot: complex, direction: complex, outcomes: list[Any]) -> list[Edge]:
    edges, home = [], centres[state]
    others = [centres[to] for _, to, _, _ in outcomes if to != state]
    side = -1 if others and ((np.mean(others) - home) / direction).imag > 0 else 1
    for number, (probability, to, reward, _) in enumerate(outcomes):
        twin = sum(earlier[1] == to for earlier in outcomes[:number])
        target = centres[to]
        if to == state:
            turn = direction * 1j * side * (-1) ** twin * (1 + twin // 2 * 0.4)
            controls = dot + 1.3 * turn + 0.3 * direction, target + 1.3 * direction + 1.7 * turn
        else:
            span = target - dot
            bend = 0.3j * span * twin
            controls = dot + span * 0.2 + direction + bend, dot + span * 0.65 + direction * 0.7 + bend
        path = _curve(dot, *controls, target)
        outside = path[np.abs(path - target) > 1.04]
        tip = target + 1.04 * np.exp(1j * np.angle(outside[-1] - target))
        edges.append(Edge(probability, reward, np.append(outside, tip)))
    return edges


def _curve(begin: complex, first: complex, second: complex, end: complex) -> Places:
    """A cubic Bézier curve."""
    on, off = _ALONG, 1 - _ALONG
    return np.asarray(off**3 * begin + 3 * off**2 * on * first + 3 * off * on**2 * second + on**3 * end)
