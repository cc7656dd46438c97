"""The return within a number of steps. Nothing converges here, so the only error is rounding."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.criteria.criterion import Criterion
from gym_dp.engine.greedy import actions_of
from gym_dp.engine.proofs.residual import SAFETY, ResidualBounds
from gym_dp.engine.steps import Proof, Update
from gym_dp.model.matching import is_solution
from gym_dp.model.mdp import MDP
from gym_dp.model.values import Values, read_values
from gym_dp.numerics.arrays import Floats, Indices


def check_has_steps(mdp: MDP) -> None:
    if mdp.event_rate:
        raise ValueError(
            "this model is in continuous time, where a horizon of steps means nothing; use a discount_rate, "
            'or criterion="average"'
        )


def final_payments(mdp: MDP, given: Values) -> Floats:
    payments = read_values(mdp, given, "initial_values", terminal_too=True)
    if payments.min() == -np.inf:
        raise ValueError("under a horizon, initial_values are the final payments and must be finite")
    # A table of values lists every state, so only a payment that singles one out can be a mistake.
    if 0 < np.count_nonzero(payments) < mdp.n_states / 2 and not is_solution(given):
        entered, ended = np.bincount(mdp.rows.successor, minlength=2 * mdp.n_states).reshape(2, -1) > 0
        if (lost := (payments != 0) & ended & ~entered & ~mdp.terminal & (mdp.start == 0)).any():
            raise ValueError(
                f"initial_values pay state {mdp.state_names.show(int(lost.argmax()))}, but nothing waits "
                "there: entering it ends the episode, yet it has moves of its own. Add the payment to "
                "the reward for entering it"
            )
    return payments


class FiniteHorizon(Criterion):
    fewest_sweeps = 1

    def __init__(self, mdp: MDP, final: Values) -> None:
        check_has_steps(mdp)
        self._mdp, self.problem = mdp, problem_of(mdp)
        self.states, self._bounds = self.problem.states, ResidualBounds(self.problem)
        self.payments = payments = final_payments(mdp, 0.0 if final is None else final)
        self.final_values = np.append(payments, np.where(mdp.terminal, payments, 0.0))
        self._waiting = np.flatnonzero(np.tile(mdp.terminal & (payments != 0), 2))
        self.has_waiting = bool(len(self._waiting))
        self._actionless = np.flatnonzero(np.diff(mdp.first_pair) == 0)
        self._action = np.append(mdp.pair_action, 0).astype(np.min_scalar_type(mdp.n_actions))

    @property
    def mdp(self) -> MDP:
        return self._mdp

    def wait(self, later: Floats, values: Floats) -> None:
        """An episode that has ended in a terminal state waits there for its payment."""
        values[self._waiting] = self.problem.gamma * later[self._waiting]

    def actions_of(self, choice: Indices) -> NDArray[Any]:
        """In the smallest type that holds them, since there is a policy for every step."""
        actions = self._action.take(choice)
        actions[self._actionless] = 0
        return actions

    def one_step_more(self, proof: Proof, later: Floats, change: float) -> Proof:
        """From the proof for the `later` values, that for their backup."""
        rounding = SAFETY * self._bounds.rounding(largest(later) + change)
        return Proof(self.problem.gamma * proof.bound + rounding, change)

    def values_of(self, step: Update) -> Floats:
        return self.mdp.signed(step.values[: self.mdp.n_states] + 0.0)

    def policy_of(self, step: Update) -> NDArray[Any]:
        assert isinstance(step.policy, np.ndarray)
        return actions_of(self.mdp, step.policy)
