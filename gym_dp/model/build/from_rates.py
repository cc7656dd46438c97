"""A model in continuous time, as the discrete one with the same values (uniformisation; Puterman, 11.5)."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gym_dp.model.build.assemble import assemble
from gym_dp.model.build.edits import pair_name
from gym_dp.model.build.from_function import explore
from gym_dp.model.errors import ModelError
from gym_dp.model.implicit import Actions, ImplicitMDP
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP, Outcome
from gym_dp.model.start import ROUNDING_SLACK
from gym_dp.numerics.arrays import owners, run_sums


def from_rates(
    start: Hashable | Mapping[Any, float],
    actions: Actions,
    rates: Callable[[Any, Any], Iterable[tuple[float, Any, float]]],
    reward_rate: Callable[[Any, Any], float] | None,
    discount_rate: float,
    max_states: int,
) -> MDP:
    """See `MDP.from_rates`. A step is a tick of a random clock that is as fast as the busiest pair."""
    if not _is_finite(discount_rate) or discount_rate < 0:
        raise ModelError(f"discount_rate is {discount_rate!r}, but must be a number from 0 up")
    if reward_rate is not None and not callable(reward_rate):
        raise ModelError(
            f"reward_rate is {reward_rate!r:.60}, but must be a function of a state and an action"
        )

    def events(state: Any, action: Any) -> Iterator[Outcome]:
        """The last is the tick at which nothing happens. For now it carries the reward rate."""
        yield from _checked_events(rates(state, action), state, action)
        paid = 0.0 if reward_rate is None else reward_rate(state, action)
        if not _is_finite(paid):
            raise ModelError(
                f"reward_rate is {paid!r:.60} for {pair_name(state, action)}, but must be finite"
            )
        yield 1.0, state, paid, False

    model = ImplicitMDP(start, actions, events, normalize=True)
    way_on = "bound the states, as by turning arrivals away from a full queue"
    pairs = explore(model, checked_count("max_states", max_states), way_on).pairs()
    idle, rate, paid = pairs.first_outcome[1:] - 1, pairs.probability.copy(), pairs.reward.copy()
    running = paid[idle]
    rate[idle] = paid[idle] = 0.0
    busy = run_sums(pairs.first_outcome, rate)
    clock, gamma = _clock(float(busy.max(initial=0.0)) or 1.0, discount_rate)
    # Fitting the clock to gamma leaves the busiest pairs a chance of idling that is only rounding.
    rate[idle] = np.where(clock - busy > ROUNDING_SLACK * clock, clock - busy, 0.0)
    pairs.probability = rate / clock
    pairs.reward = gamma * (paid + running[owners(pairs.first_outcome)] / clock)
    return replace(assemble(pairs, gamma=gamma, start=model.start_probabilities), event_rate=clock)


def _clock(fastest: float, discount_rate: float) -> tuple[float, float]:
    """The ticks' rate and discount. A float near 1 has few digits of 1 - γ, so the rate is fitted to it."""
    if not discount_rate:
        return fastest, 1.0
    gamma = fastest / (fastest + discount_rate)
    while gamma < 1 and (clock := discount_rate * gamma / (1 - gamma)) < fastest:
        gamma = math.nextafter(gamma, 1)
    if gamma == 1:
        raise ModelError(
            f"discount_rate is {discount_rate:g}, which is lost in rounding beside events at the rate "
            f'{fastest:g}. Leave it out, and solve with criterion="average"'
        )
    return clock, gamma


def _is_finite(number: object) -> bool:
    return isinstance(number, (float, int, Real)) and math.isfinite(number)


def _checked_events(events: Any, state: Hashable, action: Hashable) -> Iterator[Outcome]:
    if not isinstance(events, Iterable):
        raise ModelError(f"rates gave {events!r:.60} for {pair_name(state, action)}, but must give a list")
    for event in events:
        is_triple = isinstance(event, tuple | list) and len(event) == 3 and isinstance(event[1], Hashable)
        if not (is_triple and _is_finite(event[0]) and event[0] >= 0 and _is_finite(event[2])):
            raise ModelError(
                f"{pair_name(state, action)} has the event {event!r:.80}, but each must be "
                "(rate, next_state, reward), with finite numbers and a rate from 0 up"
            )
        yield event[0], event[1], event[2], False


def undiscounted(mdp: MDP, gamma: float) -> MDP:
    """A tick's rewards and measures are discounted for the wait, so they change with the discount."""
    if gamma != 1:
        raise ModelError(
            "this model is in continuous time, so it takes no gamma; give from_rates a discount_rate"
        )
    return replace(
        mdp,
        gamma=1.0,
        rows=mdp.rows._replace(reward=mdp.rows.reward / mdp.gamma),
        outcome_reward=mdp.outcome_reward / mdp.gamma,
        reward_error=mdp.reward_error / mdp.gamma,
        measures={name: numbers / mdp.gamma for name, numbers in mdp.measures.items()},
    )
