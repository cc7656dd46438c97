"""Blackjack with an endless deck."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from gym_dp.envs.arguments import flag
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.axes import Axis
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.model.layout import AxesLayout
from gym_dp.model.mdp import MDP

Hand: TypeAlias = tuple[int, Any]
"""The sum, and whether an ace counts 11 in it: 0, 1 or "natural"."""

STICK, HIT = range(2)
CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
NATURAL: Hand = (21, "natural")
PICTURE = AxesLayout(
    (
        Axis("player's sum", tuple(range(4, 22))),
        Axis("dealer's card", tuple(CARDS)),
        Axis("usable ace", (1, 0)),
    ),
    ((), ("A",), ("yes", "no")),
)


class BlackjackEnv(TabularEnv):
    """`DPBlackjack-v0`: the exact model of Gymnasium's `Blackjack-v1` (Sutton and Barto, example 5.1).

    A state's label is Blackjack's observation: (the player's sum, the dealer's card, usable ace). Sums over
    21 are terminal. Actions: 0 stick, 1 hit. The dealer draws to 17. A win pays 1, a draw 0 and a loss -1.

    With `sab=True` a natural (an ace and a ten) beats any other 21. With `sab=False` it does not, but if
    `natural=True` it pays 1.5 when it wins. Where a natural matters, it is a state of its own, labelled
    (21, the dealer's card, "natural").

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> dp.solve(gym.make("DPBlackjack-v0")).action_of((16, 10, 0))
    'hit'
    """

    def __init__(
        self,
        *,
        sab: bool = True,
        natural: bool = False,
        gamma: float = 1.0,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        mdp = blackjack(flag("sab", sab), flag("natural", natural)).replace(gamma=gamma)
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)


@cache
def blackjack(sab: bool, natural: bool) -> MDP:
    hands: list[Hand] = [
        *product(range(4, 22), [0]),
        *product(range(12, 22), [1]),
        *product(range(22, 32), [0]),
    ]
    if sab or natural:
        hands.append(NATURAL)
    number = {state: at for at, state in enumerate(product(hands, CARDS))}
    outcomes = []
    for (hand, shown), state in number.items():
        if hand[0] <= 21:
            for reward, chance in _showdown(hand, shown, sab).items():
                outcomes.append((state, STICK, state, chance, reward, True))
            for card, chance in CARDS.items():
                after = _with_card(hand, card)
                outcomes.append((state, HIT, number[after, shown], chance, -(after[0] > 21), False))
    start = np.zeros(len(number))
    for first, second, shown in product(CARDS, repeat=3):
        hand = _dealt(first, second)
        start[number[hand if hand in hands else (21, 1), shown]] += (
            CARDS[first] * CARDS[second] * CARDS[shown]
        )
    return from_outcomes(
        Names("state", len(number), [(total, shown, ace) for (total, ace), shown in number]),
        Names("action", 2, ("stick", "hit")),
        *zip(*outcomes, strict=True),
        start=start,
        layout=PICTURE,
    )


def _with_card(hand: Hand, card: int) -> Hand:
    total, ace = hand
    hard = total - 10 * bool(ace) + card
    return (hard + 10, 1) if (ace or card == 1) and hard <= 11 else (hard, 0)


def _dealt(first: int, second: int) -> Hand:
    hand = _with_card(_with_card((0, 0), first), second)
    return NATURAL if hand[0] == 21 else hand


@cache
def _played_out(hand: Hand) -> dict[Hand, float]:
    """The chance of each hand with which a dealer who holds this one stops."""
    if hand[0] >= 17:
        return {hand: 1.0}
    return _totals(
        (final, chance * rest)
        for card, chance in CARDS.items()
        for final, rest in _played_out(_with_card(hand, card)).items()
    )


def _showdown(hand: Hand, shown: int, sab: bool) -> dict[float, float]:
    """The chance of each reward for sticking."""

    def reward(dealer: Hand) -> float:
        if hand == NATURAL:
            return float(dealer != NATURAL) if sab else 1.5 * (dealer[0] != 21)
        return 1.0 if dealer[0] > 21 else float((hand[0] > dealer[0]) - (hand[0] < dealer[0]))

    return _totals(
        (reward(final), chance * rest)
        for hidden, chance in CARDS.items()
        for final, rest in _played_out(_dealt(shown, hidden)).items()
    )


def _totals(chances: Iterator[tuple[Any, float]]) -> dict[Any, float]:
    totals: dict[Any, float] = {}
    for event, chance in chances:
        totals[event] = totals.get(event, 0.0) + chance
    return totals
