"""A learner's update, in symbols and in numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from gym_dp.model.outline import Outline
from gym_dp.view.pictures.names import action_name, shortened, state_name
from gym_dp.view.pictures.style import number

if TYPE_CHECKING:
    from gym_dp.engine.driver.listeners import Move

ONE_STEP_FUTURES = {
    "dyna_q": "max Q(S′, a)",
    "expected_sarsa": "Σ π(a | S′) Q(S′, a)",
    "q_learning": "max Q(S′, a)",
    "sarsa": "Q(S′, A′)",
    "td_prediction": "V(S′)",
}
"""What follows R + γ in a learner's target. That of any other learner is shown as one number."""


class Term(NamedTuple):
    symbol: str
    number: str


def describe_move(mdp: Outline, move: Move) -> str:
    def state(which: int) -> str:
        return shortened(state_name(mdp, which), 24)

    arrival = "terminal" if move.terminated else state(move.next_state)
    action = shortened(action_name(mdp, move.action), 24)
    paid = "C" if mdp.minimize else "R"
    return (
        f"S = {state(move.state)}      A = {action}      {paid} = {number(move.reward)}      S′ = {arrival}"
    )


def update_terms(
    move: Move, gamma: float, entry: str, future: str | None, of_costs: bool = False
) -> list[Term]:
    """The terms of `entry ← entry + α [target − entry]`; none if the move did not update its entry."""
    if math.isnan(move.target):
        return []
    target = [Term("target", number(move.target))]
    if future is not None:
        target = [Term("C" if of_costs else "R", number(move.reward))]
        future = future.replace("max", "min") if of_costs else future
        if not move.terminated and gamma > 0:
            ahead = _operand((move.target - move.reward) / gamma)
            target += [_sign("+"), Term("γ", f"{gamma:g} ×"), Term(future, ahead)]
    return [
        Term(entry, number(move.before + move.alpha * (move.target - move.before))),
        _sign("←"),
        Term(entry, number(move.before)),
        _sign("+"),
        Term("α", number(move.alpha)),
        _sign("["),
        *target,
        _sign("−"),
        Term(entry, _operand(move.before)),
        _sign("]"),
    ]


def _sign(sign: str) -> Term:
    return Term(sign, sign)


def _operand(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)
