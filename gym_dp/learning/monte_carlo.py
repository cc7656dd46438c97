"""Monte Carlo prediction and control (Sutton and Barto, sections 5.1, 5.3 and 5.4)."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gym_dp.learning.learner import EPISODE, UNDECIDED, Learner, Transition, expected_value, move_towards
from gym_dp.learning.rule import Rule, with_room
from gym_dp.learning.schedules import Schedule
from gym_dp.learning.training import EPSILON, Training, control, predict
from gym_dp.learning.trust import can_start_anywhere
from gym_dp.model.from_env import Source
from gym_dp.model.jit import helper
from gym_dp.model.rows import Floats, Integers
from gym_dp.planning.solution import Solution
from gym_dp.simulation.agents import Agent

if TYPE_CHECKING:
    from typing_extensions import Unpack


# Early returns come from poorer policies, so a plain average would hold control back.
CONTROL_FORGETTING = 30.0


class Episode(NamedTuple):
    """The steps of the current episode."""

    first_visit: bool
    last_seen: Integers
    """The latest episode in which each entry of the table was visited."""
    visits: Integers
    """(steps, 3): the state, the column of the table, and whether this visit counts."""
    rewards: Floats
    length: Integers


@helper
def _remember(learner: Learner, episode: Episode, state: int, column: int, reward: float) -> None:
    at, number = episode.length[0], learner.now[EPISODE]
    episode.visits[at, 0], episode.visits[at, 1], episode.rewards[at] = state, column, reward
    episode.visits[at, 2] = not episode.first_visit or episode.last_seen[state, column] != number
    episode.last_seen[state, column] = number
    episode.length[0] += 1


@helper
def _learn_from_returns(learner: Learner, episode: Episode, future: float) -> None:
    for at in range(episode.length[0] - 1, -1, -1):
        future = episode.rewards[at] + learner.gamma * future
        if episode.visits[at, 2]:
            move_towards(learner, episode.visits[at, 0], episode.visits[at, 1], future)
    episode.length[0] = 0


@helper
def _mc_prediction(learner: Learner, episode: Episode, step: Transition) -> int:
    _remember(learner, episode, step.state, 0, step.reward)
    if step.terminated or step.truncated:
        _learn_from_returns(learner, episode, 0.0 if step.terminated else learner.table[step.next_state, 0])
    return UNDECIDED


@helper
def _mc_control(learner: Learner, episode: Episode, step: Transition) -> int:
    _remember(learner, episode, step.state, step.action, step.reward)
    if step.terminated or step.truncated:
        future = 0.0 if step.terminated else expected_value(learner, step.next_state)
        _learn_from_returns(learner, episode, future)
    return UNDECIDED


def mc_prediction(
    source: Source, policy: Agent = None, *, first_visit: bool = True, **options: Unpack[Training]
) -> Solution:
    """Average the returns that follow each state under a policy, by default the uniform one.

    `first_visit=False` counts every visit. A truncated episode is completed by the current estimate.

    >>> import gymnasium as gym
    >>> mc_prediction(gym.make("DPGrid-v0"), [3, 3, 3, 3] + [0] * 12, episodes=50, seed=0).value_of(3)
    -3.0
    """
    return predict(mc_prediction, _rule(_mc_prediction, first_visit, 1.0), source, policy, options)


def mc_control(
    source: Source,
    *,
    epsilon: Schedule | None = None,
    exploring_starts: bool = False,
    first_visit: bool = True,
    **options: Unpack[Training],
) -> Solution:
    """Learn action values from whole episodes of an ε-soft policy, or from exploring starts.

    With `exploring_starts`, an episode begins with a random action in a random state, and ε is 0 by
    default. An environment that cannot be told where to start keeps its own starts, and the usual ε.

    >>> import gymnasium as gym
    >>> int(mc_control(gym.make("DPGrid-v0"), episodes=500, seed=0).policy[1])  # Left, into the corner.
    3
    """
    _check_flag("exploring_starts", exploring_starts)
    if epsilon is None:
        epsilon = 0.0 if exploring_starts and can_start_anywhere(source) else EPSILON
    rule = _rule(_mc_control, first_visit, CONTROL_FORGETTING)
    return control(mc_control, rule, source, epsilon, options, bool(exploring_starts))


def _rule(learn: Callable[[Learner, Episode, Transition], int], first_visit: bool, forgetting: float) -> Rule:
    _check_flag("first_visit", first_visit)

    def new_episode(learner: Learner) -> Episode:
        never = np.full(learner.table.shape, -1, np.int64)
        return Episode(
            bool(first_visit), never, np.zeros((0, 3), np.int64), np.zeros(0), np.zeros(1, np.int64)
        )

    def make_room(episode: Episode, steps: int) -> Episode:
        needed = episode.length[0] + steps
        return episode._replace(
            visits=with_room(episode.visits, needed), rewards=with_room(episode.rewards, needed)
        )

    return Rule(learn, new_episode, make_room, forgetting)


def _check_flag(name: str, flag: object) -> None:
    if flag not in (True, False):
        raise ValueError(f"{name} is {flag!r}, but must be True or False")
