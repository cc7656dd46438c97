"""The usual slips in a backup, each as the backup that it makes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from gym_dp.model.mdp import Outcome

Lookahead: TypeAlias = Callable[[Sequence[Outcome], Sequence[float], float, int], float]
"""(outcomes, values, gamma, state) -> Q"""
Combination: TypeAlias = Callable[[list[float], Sequence[float] | None], float]
"""(Q by action, the policy's probabilities if one is evaluated) -> V"""


def _summing(term: Callable[[float, float, float, float], float]) -> Lookahead:
    """From what an outcome adds, given its probability, its reward, the value ahead and gamma."""
    return lambda outcomes, values, gamma, _: sum(
        term(p, reward, 0.0 if ends else values[to], gamma) for p, to, reward, ends in outcomes
    )


lookahead = _summing(lambda p, reward, ahead, gamma: p * (reward + gamma * ahead))


def _seeing(seen: Callable[[Sequence[Outcome], int], Sequence[Outcome]]) -> Lookahead:
    """The right sum, over what the function makes of a state's outcomes."""
    return lambda outcomes, values, gamma, state: lookahead(seen(outcomes, state), values, gamma, state)


def _with_gamma(fixed: float) -> Lookahead:
    return lambda outcomes, values, _, state: lookahead(outcomes, values, fixed, state)


def _last_of_each(outcomes: Sequence[Outcome]) -> dict[int, Outcome]:
    return {outcome[1]: outcome for outcome in outcomes}


def _overwritten_chances(
    outcomes: Sequence[Outcome], values: Sequence[float], gamma: float, state: int
) -> float:
    kept = [(p, to, 0.0, ends) for p, to, _, ends in _last_of_each(outcomes).values()]
    return lookahead(outcomes, values, 0.0, state) + lookahead(kept, values, gamma, state)


def combine(q_values: list[float], chances: Sequence[float] | None) -> float:
    return max(q_values) if chances is None else sum(p * q for p, q in zip(chances, q_values, strict=True))


class Slip(NamedTuple):
    advice: str
    lookahead: Lookahead = lookahead
    combine: Combination = combine


_TERM = "Each outcome adds probability * (reward + gamma * V[next_state])."
_REPEATS = (
    "an action can list the same next state more than once, and the later entry overwrites the earlier."
)

SHORT_SIGHTED = Slip(f"the value of the next state is left out. {_TERM}", _with_gamma(0.0))

_IN_THE_SUM = [
    Slip(
        "`terminated` is ignored. If it is true, the episode is over: add the reward and no V[next_state].",
        _seeing(lambda outcomes, _: [(p, to, reward, False) for p, to, reward, _ in outcomes]),
    ),
    Slip(f"the discount gamma is left out. {_TERM}", _with_gamma(1.0)),
    Slip(f"gamma discounts the reward too. {_TERM}", _summing(lambda p, r, v, gamma: p * gamma * (r + v))),
    Slip(f"gamma is on the reward, not on V. {_TERM}", _summing(lambda p, r, v, gamma: p * (gamma * r + v))),
    Slip(f"gamma is applied twice. {_TERM}", _summing(lambda p, r, v, gamma: p * (r + gamma**2 * v))),
    SHORT_SIGHTED,
    *(
        Slip(f"the discount is always {fixed}. Use the gamma that is given.", _with_gamma(fixed))
        for fixed in (0.9, 0.95, 0.99, 0.8, 0.5)
    ),
    Slip(f"the probability is left out. {_TERM}", _summing(lambda p, r, v, gamma: r + gamma * v)),
    Slip(f"the probability weights only the reward. {_TERM}", _summing(lambda p, r, v, g: p * r + g * v)),
    Slip(f"the probability does not weight the reward. {_TERM}", _summing(lambda p, r, v, g: r + p * g * v)),
    Slip("only the last outcome of an action counts. Add them up with +=.", _seeing(lambda all, _: all[-1:])),
    Slip(
        "only the first outcome of an action counts. Sum over all of P[state][action].",
        _seeing(lambda outcomes, _: [(1.0, *outcomes[0][1:])]),
    ),
    Slip(
        "only the first outcome of an action counts. Sum over all of P[state][action].",
        _seeing(lambda outcomes, _: outcomes[:1]),
    ),
    Slip(f"{_REPEATS} Sum them with +=.", _seeing(lambda all, _: list(_last_of_each(all).values()))),
    Slip(f"{_REPEATS} Sum their probabilities with +=.", _overwritten_chances),
    Slip(
        f"{_REPEATS} Their rewards can differ, so sum probability * reward.",
        _seeing(lambda all, _: [(p, to, _last_of_each(all)[to][2], ends) for p, to, _, ends in all]),
    ),
    Slip(
        "one outcome's reward overwrites the others'. Sum probability * reward.",
        _seeing(lambda outcomes, _: [(p, to, outcomes[-1][2], ends) for p, to, _, ends in outcomes]),
    ),
    Slip(
        "an outcome that is `terminated` is skipped, but its reward still counts.",
        _seeing(lambda outcomes, _: [outcome for outcome in outcomes if not outcome[3]]),
    ),
    Slip(
        f"V[state] is used in place of V[next_state]. {_TERM}",
        _seeing(lambda outcomes, state: [(p, state, reward, ends) for p, _, reward, ends in outcomes]),
    ),
    Slip(
        "V[state] is cleared before the sum that reads it. Add up in a variable of its own.",
        _seeing(lambda outcomes, state: [(p, to, r, ends or to == state) for p, to, r, ends in outcomes]),
    ),
]

_OVER_ACTIONS: dict[str, Combination] = {
    "the max over actions starts at 0, but all of them can be negative. Start at -inf.": (
        lambda q, _: max(0.0, *q)
    ),
    "it takes the min over actions, not the max.": lambda q, _: min(q),
    "it takes the mean over actions, not the max.": lambda q, _: sum(q) / len(q),
    "it sums over actions, and should take the max.": lambda q, _: sum(q),
    "the sum is not reset to 0 for each action.": lambda q, _: max(accumulate(q)),
    "only the last action counts. Take the max over all.": lambda q, _: q[-1],
    "the last action is left out.": lambda q, _: max(q[:-1] or q),
}

_OVER_POLICY: dict[str, Combination] = {
    "it takes the max over actions, and should weight them by the policy.": lambda q, _: max(q),
    "every action gets the same weight. Use policy[state][action].": lambda q, _: sum(q) / len(q),
    "the actions are not weighted by policy[state][action].": lambda q, _: sum(q),
    "only the policy's likeliest action counts. Sum over all, weighted by policy[state][action].": (
        lambda q, chances: q[list(chances or q).index(max(chances or q))]
    ),
    "only the last action counts. Add them up with +=.": lambda q, chances: (chances or q)[-1] * q[-1],
}


def slips(evaluates: bool) -> Iterator[Slip]:
    """The commonest first."""
    yield from _IN_THE_SUM
    for advice, combination in (_OVER_POLICY if evaluates else _OVER_ACTIONS).items():
        yield Slip(advice, combine=combination)
