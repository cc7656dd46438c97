"""Every way to find an optimal policy, so that shared tests cover each."""

from functools import partial

import gym_dp as dp
from gym_dp.planning import PLANNERS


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
}
