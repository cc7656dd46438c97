"""What a learner has seen of where its actions lead. Its defaults follow from that."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.learning.loop.room import with_room
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.jit import helper

ENDED = -1
"""The successor of a step that terminates."""
MOVES, REPEATS, CHANCES, ENDINGS = range(4)
REPEATS_TO_RULE_OUT_CHANCE = 20
# A prime, so that the neighbours on a grid seldom share a bit.
STATE_BITS = 61


class Evidence(NamedTuple):
    seen: Integers
    """(S, A): a bit for each successor that the pair has had. Of two that share a bit, one goes unnoticed."""
    moves: Integers
    """(moves, 3): the state, action and successor of each step that set a new bit."""
    counts: Integers
    """The MOVES; the REPEATS of one; the CHANCES, which are a pair's further successors; the ENDINGS."""
    largest_step: Floats
    """The most that a default α may be in TD control."""


def no_evidence(n_states: int, n_actions: int) -> Evidence:
    arrays = np.zeros((n_states, n_actions), np.int64), np.zeros((0, 3), np.int64), np.zeros(4, np.int64)
    return Evidence(*arrays, np.ones(1))


def with_room_for(evidence: Evidence, steps: int) -> Evidence:
    needed = min(evidence.counts[MOVES] + steps, evidence.seen.size * (STATE_BITS + 1))
    return evidence._replace(moves=with_room(evidence.moves, needed))


@helper
def note_outcome(evidence: Evidence, state: int, action: int, successor: int) -> None:
    seen, counts = evidence.seen[state, action], evidence.counts
    bit = 1 << (STATE_BITS if successor == ENDED else successor % STATE_BITS)
    if seen & bit:
        counts[REPEATS] += 1
        if counts[REPEATS] == REPEATS_TO_RULE_OUT_CHANCE:
            _limit_steps(evidence)
        return
    at, evidence.seen[state, action] = counts[MOVES], seen | bit
    evidence.moves[at, 0], evidence.moves[at, 1], evidence.moves[at, 2] = state, action, successor
    counts[MOVES] += 1
    counts[CHANCES] += seen != 0
    counts[ENDINGS] += successor == ENDED
    _limit_steps(evidence)


@helper
def _limit_steps(evidence: Evidence) -> None:
    """The greatest of many noisy estimates is too high, which makes going on look better than an ending.

    So where both chance and endings occur, an estimate must average more targets the more actions there are.
    """
    counts = evidence.counts
    certain = counts[CHANCES] == 0 and counts[REPEATS] >= REPEATS_TO_RULE_OUT_CHANCE
    evidence.largest_step[0] = (
        min(2 / evidence.seen.shape[1], 1.0) if counts[ENDINGS] and not certain else 1.0
    )
