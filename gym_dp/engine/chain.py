"""Totals along a policy's Markov chain, each with its error, however long the episodes."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gym_dp.engine.bellman import largest
from gym_dp.engine.components import reached_by
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.improvement import evaluate_choice
from gym_dp.engine.policy_system import PolicySystem
from gym_dp.engine.problem import Problem, state_list
from gym_dp.engine.proofs.enclosure import accurate_values, enclose
from gym_dp.engine.proofs.residual import ResidualBounds
from gym_dp.model.errors import PrecisionWarning
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.numerics.threads import ONE_THREAD

ACCURATE = 1e-6
"""A figure whose error may be a larger share of it, and larger than this itself, comes with a warning."""
MEANINGLESS = 1e-2
"""From this share up, the figure is NaN."""


class Approximate(NamedTuple):
    value: float
    error: float


def reported(name: str, figure: Approximate) -> float:
    """The figure: accurate, or openly not."""
    value, error = figure
    if np.isinf(value) or error <= ACCURATE * max(abs(value), 1.0):
        return value
    usable = error <= MEANINGLESS * abs(value)
    extent = f"only to within {error:.2g}" if usable else "to no digit, so it is NaN"
    warnings.warn(f"episodes are so long that float64 gives {name} {extent}", PrecisionWarning, stacklevel=4)
    return value if usable else np.nan


def reached_chain(mdp: MDP, weights: Floats) -> Problem:
    """The chain of the policy that takes each pair with these weights, where the start leads."""
    chain = problem_of(mdp).following(weights)
    return replace(chain, states=np.sort(reached_by(chain, chain.first_choice(), state_list(mdp.start > 0))))


def policy_values(mdp: MDP, reached: Problem, weights: Floats) -> tuple[Floats, Floats]:
    """The values on a `reached_chain`, and a bound on the error of each."""
    reduction = problem_of(mdp).with_states(reached.states).reduce_chain(weights, mdp.state_names.show)
    values, errors = totals(reduction.problem)
    values[reduction.hopeless] = -np.inf
    return values, errors


def totals(chain: Problem) -> tuple[Floats, Floats]:
    """The same, for a chain that is discounted or sure to end."""
    values, choice = chain.zero_values(), chain.first_choice()
    if not len(chain.states):
        return values, values.copy()
    if evaluate_choice(chain, choice, values, 1e-13 * chain.largest_reward):
        wanted = 1e-3 * ACCURATE * max(largest(values), min(chain.largest_reward, 1.0))
        bound = ResidualBounds(chain).prove(values, ONE_THREAD).bound
        if bound > wanted:
            values, bound, *_ = enclose(chain, values, choice, wanted)
        if not PolicySystem.of(chain, choice).is_ill_conditioned:
            return values, np.append(chain.is_live, chain.is_live) * np.nan_to_num(bound)
    return accurate_values(chain, choice)


def without(chain: Problem, recurrent: Flags) -> Problem:
    """The chain up to the moment when it enters one of these states."""
    return chain.ending_at(recurrent) if recurrent.any() else chain


def expected_visits(passing: Problem, start: Floats) -> Floats:
    """Discounted visits to the states of a chain that is discounted or sure to end."""
    visits = np.zeros(passing.n_states)
    if len(passing.states):
        system = PolicySystem.of(passing, passing.first_choice())
        visits[system.order], share = system.visits(start[system.order])
        visits *= reported("the visits, as a share of them,", Approximate(1.0, share))
    return visits


def occupancy(mdp: MDP, weights: Floats) -> Floats:
    """The expected discounted visits of a policy to each state."""
    chain = reached_chain(mdp, weights)
    recurrent = chain.recurrent_states()
    return np.where(recurrent, np.inf, expected_visits(without(chain, recurrent), mdp.start))
