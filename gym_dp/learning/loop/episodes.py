"""The moves that carry a learner's loop through its episodes.

A loop runs compiled when `env` is None, and then draws its steps from `learner.simulator`. Given an `env`,
the same loop runs as Python. It stops now and then, for Ctrl-C and for watchers, and is called again.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from gym_dp.adapters.observer import Observer
from gym_dp.learning.loop.evidence import ENDED, note_outcome
from gym_dp.learning.loop.latest import note_move
from gym_dp.learning.loop.learner import (
    ACTION,
    CLOCK,
    ENDINGS,
    EPISODE,
    STATE,
    STEP,
    STEPS_LEFT,
    UNTIL,
    Learner,
    choose_action,
)
from gym_dp.learning.loop.rms_error import rms_error
from gym_dp.model.sampling import sample_start, sample_step
from gym_dp.numerics.draws import can_step, draw
from gym_dp.numerics.jit import helper

Env: TypeAlias = Observer | None

NOT_STARTED, JUST_ENDED = -1, -2
"""What stands for the current state between two episodes."""


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool


@helper
def goes_on(learner: Learner) -> bool:
    """Whether to take another step in this call of the loop."""
    now = learner.now
    # Only now is the episode over, since its last update still needed its α and ε.
    if now[STATE] == JUST_ENDED:
        now[EPISODE], now[STATE] = now[EPISODE] + 1, NOT_STARTED
        if len(learner.truth.states):
            learner.errors[now[EPISODE]] = rms_error(learner.truth, learner.table, learner.legal)
    now[CLOCK] = now[STEP] if learner.last_step else now[EPISODE]
    now[STEPS_LEFT] -= 1
    return bool(now[STEPS_LEFT] >= 0 and now[EPISODE] < now[UNTIL] and can_step(learner.draws))


@helper
def observe(learner: Learner, env: Env) -> int:
    """The current state. If no episode is under way, one starts."""
    if learner.now[STATE] == NOT_STARTED:
        if env is None:
            learner.now[STATE] = sample_start(learner.simulator.starts, draw(learner.draws))
        else:
            learner.now[STATE] = env.reset()
    return int(learner.now[STATE])


@helper
def is_first_step(learner: Learner) -> bool:
    return bool(learner.lengths[learner.now[EPISODE]] == 0)


@helper
def chosen_action(learner: Learner, state: int) -> int:
    """The action that the last update counted on, as in SARSA."""
    return choose_action(learner, state) if is_first_step(learner) else int(learner.now[ACTION])


@helper
def choose_next_action(learner: Learner, step: Transition) -> int:
    learner.now[ACTION] = choose_action(learner, step.next_state)
    return int(learner.now[ACTION])


@helper
def take(learner: Learner, env: Env, action: int) -> Transition:
    """Take an action in the current state."""
    state, episode = int(learner.now[STATE]), learner.now[EPISODE]
    learner.lengths[episode] += 1
    if env is None:
        next_state, reward, terminated = sample_step(learner.simulator, state, action, draw(learner.draws))
        truncated = learner.lengths[episode] >= learner.limit
    else:
        reward, next_state, terminated, truncated = env.step(action)
    learner.now[STEP] += 1
    truncated = truncated or learner.now[STEP] == learner.last_step
    if len(learner.evidence.seen):
        note_outcome(learner.evidence, state, action, ENDED if terminated else next_state)
    if len(learner.latest):
        note_move(learner.latest, learner.table, state, action, reward, next_state, terminated)
    learner.returns[episode] += reward
    learner.now[STATE] = next_state
    if terminated or truncated:
        learner.now[STATE], learner.now[ENDINGS] = JUST_ENDED, learner.now[ENDINGS] + terminated
    return Transition(state, action, reward, next_state, terminated, truncated)
