"""Where the states, actions and arrows of a small model lie, in a space of its own."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.mdp import MDP

Places: TypeAlias = NDArray[Any]
"""Points as complex numbers, x + iy, so that turning is multiplying. A state has the radius 1."""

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


def arrange(mdp: MDP) -> tuple[Places, list[Choice]]:
    """States go on an ellipse. Each action's dot then takes the free spot that best faces its outcomes."""
    count = mdp.n_states
    ring = -np.exp(2j * np.pi * np.arange(count) / count) * (1j if count == 3 else 1)
    reach = 0.0 if count == 1 else max(3.6, count * 0.85)
    centres = reach * (1.35 * ring.real + 1j * ring.imag)
    pairs = [
        (state, action, mdp.outcomes(state, action))
        for state in np.flatnonzero(~mdp.terminal).tolist()
        for action in mdp.legal_actions(state)
    ]
    choices: list[Choice] = []
    drawn = np.empty(0, complex)
    # Those that only lead away choose first: they need the direct way most.
    for state, action, outcomes in sorted(pairs, key=lambda pair: _staying(pair[0], pair[2])):
        home = centres[state]
        others = [centres[to] for _, to, _, _ in outcomes if to != state]
        aim = np.mean(others) - home if others else home + 1e-9j
        options = []
        for direction in DIRECTIONS:
            dot = home + 2.7 * direction
            stem = home + direction * (1 + 1.7 * _ALONG[::4])
            edges = _edges(centres, state, dot, direction, outcomes)
            ink = np.concatenate([stem, *(edge.path[::2] for edge in edges)])
            cost = 12 * abs(np.angle(direction / (aim or 1))) + 0.1 * direction.imag * np.sign(home.real)
            cost += 20 * np.count_nonzero(np.abs(ink[:, None] - np.delete(centres, state)) < 0.99)
            cost += np.maximum(0, 0.9 - np.abs(ink[:, None] - drawn)).sum()
            cost += sum(40 * max(0, 2.2 - abs(dot - choice.stem[-1])) for choice in choices)
            options.append((cost, Choice(state, action, stem, edges), ink))
        _, best, ink = min(options, key=lambda option: option[0])
        choices.append(best)
        drawn = np.concatenate([drawn, ink])
    return centres, choices


def _staying(state: int, outcomes: list[Any]) -> float:
    return float(sum(probability for probability, to, _, _ in outcomes if to == state))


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
            controls = dot + direction * abs(span) * 0.3 + bend, dot + span * 0.65 + direction * 0.8 + bend
        path = _curve(dot, *controls, target)
        outside = path[np.abs(path - target) > 1.04]
        tip = target + 1.04 * np.exp(1j * np.angle(outside[-1] - target))
        edges.append(Edge(probability, reward, np.append(outside, tip)))
    return edges


def _curve(begin: complex, first: complex, second: complex, end: complex) -> Places:
    """A cubic Bézier curve."""
    on, off = _ALONG, 1 - _ALONG
    return np.asarray(off**3 * begin + 3 * off**2 * on * first + 3 * off * on**2 * second + on**3 * end)
