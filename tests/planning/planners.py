"""Every way to find an optimal policy, so that shared tests cover each."""

from functools import partial
from importlib import import_module

import gym_dp as dp
from gym_dp.planning import PLANNERS
from gym_dp.planning.strategies import by_components, moving_window


def _backwards(source, **options):
    return dp.async_value_iteration(source, order=range(len(dp.uniform_policy(source)))[::-1], **options)


def _guided(source, **options):
    return dp.async_value_iteration(source, guide=dp.uniform_policy(source), **options)


def _from_first_actions(source, **options):
    return dp.policy_iteration(source, policy=dp.uniform_policy(source).argmax(axis=1), **options)


VARIANTS = PLANNERS | {
    "two-array": partial(dp.value_iteration, method="two-array"),
    "generalised": partial(dp.policy_iteration, eval_sweeps=3),
    "first actions": _from_first_actions,
    "given order": _backwards,
    "guided": _guided,
    "pivots": partial(dp.linear_program, method="pivots"),
}

STRATEGIES = [
    "small_rounds",
    "by_components",
    "along_bands",
    "sweep_from_goals",
    "modified_policy_iteration",
    "inexact_policy_iteration",
]


def force(patch, *strategies):
    """Have `solve` try just these, even on a model that is too small for them."""
    solve = import_module("gym_dp.planning.strategies.in_turn")
    patch.setattr(
        solve,
        "strategies_for",
        lambda task: [getattr(solve, name, None) or getattr(by_components, name) for name in strategies],
    )
    patch.setattr(solve, "is_small", lambda *_: False)
    patch.setattr(solve, "solve_at_once", lambda *_: None)
    patch.setattr(moving_window, "shallowest", lambda n_states: 0)
    patch.setattr(moving_window, "BLOCK", 2)
    patch.setattr(moving_window, "STRIDE", 1)
