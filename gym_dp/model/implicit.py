"""A model given by functions, of which only the states that are asked about ever exist."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, TypeAlias

from gym_dp.model.build.assemble import wrong_sum
from gym_dp.model.build.costs import checked_minimize
from gym_dp.model.build.from_table import is_outcome
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.model.mdp import Outcome
from gym_dp.model.outline import Numbers, checked_gamma
from gym_dp.model.start import ROUNDING_SLACK, SUM_TOLERANCE

Actions: TypeAlias = Callable[[Any], Iterable[Hashable]] | Collection[Hashable]
"""A function that lists the legal actions of a state, or the actions of every state."""


@dataclass(frozen=True)
class ImplicitMDP:
    """A model too large to enumerate, for `rtdp`. It takes the arguments of `MDP.from_function`.

    >>> line = ImplicitMDP(0, [-1, 1], lambda n, step: [(1.0, n + step, -1.0, n + step == 3)])
    >>> line.expand(2)
    {-1: [(1.0, 1, -1.0, False)], 1: [(1.0, 3, -1.0, True)]}
    """

    start: Hashable | Mapping[Any, float]
    actions: Any
    """Given as `Actions`, and kept as a function of the state."""
    transitions: Callable[[Any, Any], Iterable[Outcome]]
    _: KW_ONLY
    gamma: float = 1.0
    max_states: int = 1_000_000
    """A search that meets more states than this stops with an error."""
    normalize: bool = False
    minimize: bool = False
    """Whether the numbers and the heuristic are costs. `expand` gives rewards all the same."""

    def __post_init__(self) -> None:
        checked_gamma(self.gamma)
        checked_minimize(self.minimize)
        if isinstance(self.start, range) or not isinstance(self.start, Hashable | Mapping):
            raise ModelError(
                f"start is {self.start!r:.60}, but must be one state, which is hashable, such as a tuple, or "
                "{state: probability}. The other states are found from there"
            )
        if not callable(self.actions):
            if isinstance(self.actions, str | Mapping) or not isinstance(self.actions, Collection):
                raise ModelError(
                    f"actions is {self.actions!r:.60}, but must be a list, or a function of the state"
                )
            object.__setattr__(self, "actions", partial(_everywhere, tuple(self.actions)))

    @property
    def start_probabilities(self) -> Mapping[Any, float]:
        return self.start if isinstance(self.start, Mapping) else {self.start: 1.0}

    def expand(self, state: Hashable) -> dict[Hashable, list[Outcome]]:
        """The checked, normalised outcomes of each legal action."""
        table = {
            action: checked_outcomes(list(self.transitions(state, action)), state, action, self.normalize)
            for action in self.actions(state)
        }
        if self.minimize:
            for outcomes in table.values():
                outcomes[:] = [(chance, to, 0.0 - cost, ends) for chance, to, cost, ends in outcomes]
        return table

    def signed(self, numbers: Numbers) -> Numbers:
        return 0.0 - numbers if self.minimize else numbers


def _everywhere(actions: tuple[Hashable, ...], _state: Hashable) -> tuple[Hashable, ...]:
    return actions


def checked_outcomes(
    outcomes: list[Outcome], state: Hashable, action: Hashable, normalize: bool
) -> list[Outcome]:
    """The possible outcomes of one pair, with probabilities that sum to 1."""

    def refuse(problem: str) -> ModelError:
        return ModelError(problem.replace("{}", f"state {quoted(state)}, action {quoted(action)}", 1))

    for outcome in outcomes:
        if not is_outcome(outcome):
            raise refuse(
                f"{{}} has the outcome {outcome!r:.80}, but each must be "
                "(probability, next_state, reward, terminated), with a hashable next state"
            )
        if not -ROUNDING_SLACK <= outcome[0] < math.inf:
            raise refuse(f"a probability of {{}} is {outcome[0]}, but it must be from 0 to 1")
        if not math.isfinite(outcome[2]):
            raise refuse(f"a reward of {{}} is {outcome[2]}, but it must be finite")
    outcomes = [outcome for outcome in outcomes if outcome[0] > 0]
    total = math.fsum([outcome[0] for outcome in outcomes])
    if total == 0 or (abs(total - 1) > SUM_TOLERANCE and not normalize):
        raise refuse(wrong_sum(total))
    return [(chance / total, to, float(pay), bool(ends)) for chance, to, pay, ends in outcomes]
