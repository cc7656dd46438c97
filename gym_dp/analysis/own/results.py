"""Finished results as a `Solution`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.adapters.from_env import Source
from gym_dp.analysis.own.answers import (
    Answer,
    as_policy,
    checked_q_values,
    checked_values,
    read_answer,
    table_by_state,
)
from gym_dp.analysis.own.containers import UnreadableError
from gym_dp.analysis.own.environment import model_or_outline
from gym_dp.analysis.own.measured import Claim, Measured
from gym_dp.analysis.own.running import OwnSettings, first_claim, next_claim, solution_of
from gym_dp.engine import Solution
from gym_dp.model.agents import Agent
from gym_dp.model.matching import is_solution
from gym_dp.model.outline import Outline
from gym_dp.model.per_state import is_frame
from gym_dp.model.policies import read_policy
from gym_dp.model.values import Values, read_values
from gym_dp.numerics.arrays import Floats


def as_solution(
    source: Source,
    values: Values = None,
    *,
    q_values: Any = None,
    policy: Agent = None,
    history: Iterable[Any] | None = None,
    returns: ArrayLike | None = None,
    gamma: float | None = None,
    is_evaluation: bool = False,
    tol: float = 1e-6,
    method: str = "your own",
) -> Solution:
    """Your own results as a `Solution`, whose `error_bound` is their distance from the exact answer.

    Give any of `values`, `q_values` and `policy`, as arrays, lists or dicts. The policy is by default the
    greedy one, and a policy alone gets the values that it earns. `history` is V (or Q, or (V, policy)) at
    the start and after each sweep, and `returns` is a learner's reward in each episode. With `is_evaluation`
    the values claim to be those of `policy`, not the optimal ones. `converged` says if they are within `tol`.
    For a model of costs, the values are costs.

    >>> mine = as_solution({0: {0: [(1.0, 0, 1.0, False)]}}, values=[1.75], gamma=0.5)
    >>> round(mine.error_bound, 6), mine.converged
    (0.25, False)
    """
    history = None if history is None else list(history)
    if values is None and q_values is None and policy is None and not history:
        if returns is None:
            raise TypeError("as_solution needs one of values=, q_values=, policy=, history= and returns=")
        values = {}
    if is_evaluation and policy is None:
        raise TypeError("is_evaluation needs the policy= whose values these are")
    mdp, _ = model_or_outline(source, gamma)
    answer = Answer(
        None if values is None else _values(mdp, values),
        None if q_values is None else checked_q_values(mdp, mdp.signed(_table(mdp, "q_values", q_values, 2))),
        None if policy is None else _policy(mdp, policy, source),
    )
    criterion = Measured(mdp, answer.policy if is_evaluation else None)
    settings = OwnSettings(method, source, {"tol": tol, "record": bool(history), "progress": False})
    solution = solution_of(settings, criterion, _claims(criterion, history or [], answer))
    solution.seconds = 0.0
    if returns is not None:
        solution.learning_curve = np.array(returns, np.float64)
        if solution.learning_curve.ndim != 1:
            raise ValueError(
                f"returns has shape {np.shape(returns)}, but must be one number for each episode"
            )
        solution.episode_lengths = np.zeros(len(solution.learning_curve), np.int64)  # They are not known.
    return solution


def _claims(criterion: Measured, history: list[Any], final: Answer) -> Iterator[Claim]:
    if len(history) > 1 and all(entry is history[0] for entry in history):
        raise ValueError("every entry of history is the same object; append V.copy() after each sweep, not V")
    claim = first_claim(criterion)
    for number, entry in enumerate(history):
        try:
            answer = read_answer(
                criterion.mdp, entry, criterion.looks_like_policy, by_number=False, signed=True
            )
        except UnreadableError as error:
            raise UnreadableError(f"history[{number}] cannot be read: {error}") from None
        claim = next_claim(criterion, claim, answer, "sweep" if number else "start")
        claim.change = claim.change if number else np.inf
        if number < len(history) - 1:
            yield claim
    if history and final.values is None and final.q_values is None:
        final = claim.answer._replace(policy=claim.answer.policy if final.policy is None else final.policy)
    last = next_claim(criterion, claim, final, "result")
    if history and last.change == 0:
        claim.answer = final
        yield claim
    else:
        yield from [claim, last] if history else [last]


def _table(mdp: Outline, name: str, given: Any, dimensions: int) -> NDArray[Any]:
    if is_frame(given):
        given = given.to_dict("index")
    try:
        table = table_by_state(mdp, given, by_number=False)
    except UnreadableError as error:
        raise UnreadableError(f"{name} cannot be read: {error}") from None
    if table.ndim != dimensions:
        each, other = ("state and action", "q_values") if table.ndim == 2 else ("state", "values")
        raise UnreadableError(f"{name} has a number for each {each}; pass it as {other}=")
    return table


def _values(mdp: Outline, given: Values) -> Floats:
    if is_solution(given) or is_frame(given) or callable(given):
        return read_values(mdp, given, "values")
    return checked_values(mdp, mdp.signed(_table(mdp, "values", given, 1)))


def _policy(mdp: Outline, given: Agent, source: Source) -> NDArray[Any]:
    if isinstance(given, np.ndarray | list | defaultdict):
        try:
            return as_policy(mdp, table_by_state(mdp, given, by_number=False))
        except UnreadableError as error:
            raise UnreadableError(f"policy cannot be read: {error}") from None
    return read_policy(mdp, given, source)
