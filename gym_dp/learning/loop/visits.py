"""The steps of the current episode, which Monte Carlo methods keep until it ends."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gym_dp.learning.loop.episodes import Env
from gym_dp.learning.loop.learner import EPISODE, Learner
from gym_dp.learning.loop.options import checked_flag
from gym_dp.learning.loop.room import with_room
from gym_dp.learning.loop.rule import Rule
from gym_dp.model.agents import Agent
from gym_dp.numerics.arrays import Flags, Floats, Integers
from gym_dp.numerics.jit import helper, kernel

LOWEST, HIGHEST = range(2)


class Visits(NamedTuple):
    first_visit: bool
    exploring_starts: bool
    weighted: bool
    """Which kind of importance sampling, off-policy."""
    states: Integers
    actions: Integers
    rewards: Floats
    counts: Flags
    """Whether the return after this visit is learned from."""
    length: Integers
    last_seen: Integers
    """The latest episode in which each entry of the table was visited."""
    samples: Floats
    """How many whole returns each state's value rests on."""
    bounds: Floats
    """The LOWEST and the HIGHEST sum of rewards that has followed any visit so far."""
    mean_ratios: Floats
    """For each entry of the table, the mean importance-sampling ratio of its returns."""
    ratio_sums: Floats
    """For each state, the sum of the ratios of its returns, and the sum of their squares."""


def monte_carlo_rule(
    loop: kernel[[Learner, Env, Visits], None],
    first_visit: bool | None,
    behavior: Agent,
    weighted: bool | None,
    exploring_starts: bool = False,
) -> Rule:
    if behavior is None and weighted is not None:
        raise TypeError(
            "weighted says how to learn from another policy's episodes; give that one as behavior="
        )
    # Off-policy, a long episode tells little but of its last visits, so the book counts them all.
    flags = (
        behavior is None if first_visit is None else checked_flag("first_visit", first_visit),
        checked_flag("exploring_starts", exploring_starts),
        weighted is None or checked_flag("weighted", weighted),
    )
    return Rule(loop, partial(_new_visits, *flags), _make_room)


def _new_visits(first_visit: bool, exploring_starts: bool, weighted: bool, learner: Learner) -> Visits:
    steps = (
        np.zeros(0, np.int64),
        np.zeros(0, np.int64),
        np.zeros(0),
        np.zeros(0, bool),
        np.zeros(1, np.int64),
    )
    never, samples = np.full(learner.table.shape, -1, np.int64), np.zeros(len(learner.table))
    bounds = np.array([np.inf, -np.inf])
    ratios = np.ones(never.shape), np.zeros((len(never), 2))
    return Visits(first_visit, exploring_starts, weighted, *steps, never, samples, bounds, *ratios)


def _make_room(visits: Visits, steps: int) -> Visits:
    needed, names = visits.length[0] + steps, ("states", "actions", "rewards", "counts")
    longer: dict[str, Any] = {name: with_room(getattr(visits, name), needed) for name in names}
    return visits._replace(**longer)


@helper
def remember(learner: Learner, visits: Visits, state: int, action: int, reward: float) -> None:
    episode = learner.now[EPISODE]
    at = learner.lengths[episode] - 1
    visits.states[at], visits.actions[at], visits.rewards[at] = state, action, reward
    column = action if learner.table.shape[1] > 1 else 0
    visits.counts[at] = not visits.first_visit or visits.last_seen[state, column] != episode
    visits.last_seen[state, column], visits.length[0] = episode, at + 1


@helper
def widen_bounds(visits: Visits) -> None:
    """Take the episode that has just ended into the `bounds`."""
    earned, bounds = 0.0, visits.bounds
    for at in range(visits.length[0] - 1, -1, -1):
        earned += visits.rewards[at]
        bounds[LOWEST], bounds[HIGHEST] = min(bounds[LOWEST], earned), max(bounds[HIGHEST], earned)


@helper
def within_bounds(visits: Visits, value: float) -> float:
    return float(min(max(value, visits.bounds[LOWEST]), visits.bounds[HIGHEST]))
