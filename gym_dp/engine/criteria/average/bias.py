"""The gain and the bias of a Markov chain."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.criteria.advantages import advantages
from gym_dp.engine.criteria.average.several_gains import by_end_components
from gym_dp.engine.improvement import evaluate_choice
from gym_dp.engine.problem import Problem
from gym_dp.numerics.arrays import Floats
from gym_dp.numerics.threads import ONE_THREAD

PRECISION = 1e-13
"""As a share of the largest reward. The gain's error is paid at every step on the way to the long run."""


def gain_and_bias(chain: Problem) -> tuple[Floats, Floats]:
    """g and h with g = Pg and g + h = r + Ph. The bias is the h whose own long-run average is 0."""
    choice = chain.first_choice()
    found = by_end_components(chain, choice, PRECISION * chain.largest_reward, ONE_THREAD)
    relative, recurrent = found.relative, chain.recurrent_states()
    paying_h = chain.with_rewards(relative[chain.pair_state])
    level = by_end_components(paying_h, choice, PRECISION * paying_h.largest_reward, ONE_THREAD).gains
    bias = np.where(np.append(recurrent, np.zeros_like(recurrent)), relative - level, 0.0)
    if len(transient := chain.states[~recurrent[chain.states]]):
        paid = advantages(chain, bias)[0] - found.gains[chain.pair_state]
        on_the_way = chain.zero_values()
        evaluate_choice(chain.with_rewards(paid).ending_at(recurrent), choice, on_the_way, 0.0)
        bias[transient] = on_the_way[transient]
    return found.gains, bias
