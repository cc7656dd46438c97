"""The arithmetic of one backup, as text."""

from __future__ import annotations

import math
from collections.abc import Hashable

import numpy as np

from gym_dp import planning
from gym_dp.analysis.backup import Backup, Branch, Term, backup_of, branch_of, combined
from gym_dp.engine.solution import Solution
from gym_dp.model.labels import for_output, printable
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline, counted
from gym_dp.numerics.arrays import Floats

MOST_ACTIONS = 12
MOST_TERMS = 8


def explain(solution: Solution, state: Hashable) -> str:
    """How the value of the state with this label follows from those of the next states.

    >>> import gym_dp as dp
    >>> P = {"dry": {"water": [(0.75, "wet", 4.0, True), (0.25, "dry", 0.0, False)]}}
    >>> print(explain(dp.solve(P, gamma=0.8), "dry"))
    V(dry) is the largest Q(dry, a), the sum of probability × (reward + gamma × V(next state))
    <BLANKLINE>
    Q(dry, water) = 0.75 × (4 + 0.8 × 0)      ends in wet
                  + 0.25 × (0 + 0.8 × 3.75)   to dry
                  = 3.75
    <BLANKLINE>
    V(dry) = max(3.75) = 3.75, by water
    """
    mdp = solution.mdp.replace(gamma=solution.gamma)
    number = mdp.state_names.number(state)
    name, held = _state(mdp, number), float(solution.values[number])
    if solution.implicit:
        return for_output(_searched(solution, number))
    if mdp.terminal[number]:
        return for_output(f"V({name}) = {figure(held)}. The state is terminal: nothing follows.")
    if not isinstance(mdp, MDP):
        return for_output(_learned(solution, number))
    followed = solution.policy if solution.is_evaluation else None
    if solution.relative_values is not None:
        return for_output(_average_text(solution, backup_of(mdp, number, solution.relative_values, followed)))
    if solution.horizon is None:
        backup, text = backup_of(mdp, number, solution.values, followed), ""
    else:
        later = solution.horizon - 1
        backup = backup_of(mdp, number, solution.values_with(later), waits=True)
        text = f"With {counted(later + 1, 'step')} left, and so {later:,} in the next state:\n"
    if solution.temperature is not None:
        return for_output(text + _soft_text(solution, backup))
    text += backup_text(mdp, backup, solution.tol)
    if solution.covered.any() and not solution.covered[number]:
        text += "\nThe search did not cover this state, so these values are only estimates."
    elif not math.isclose(held, backup.value, rel_tol=1e-6, abs_tol=2 * solution.tol):
        text += f"\nThe solution has V({name}) = {figure(held)}, which one more backup would change to that."
    return for_output(text)


def _average_text(solution: Solution, backup: Backup) -> str:
    mdp, state, paid = solution.mdp.known(), backup.state, "cost" if backup.minimize else "reward"
    name, gain = _state(mdp, state), solution.values[state] / (mdp.event_rate or 1.0)
    q_values = dict(zip(mdp.legal_actions(state), solution.q_by_pair[mdp.first_pair[state] :], strict=False))
    kept = [branch for branch in backup.branches if math.isfinite(q_values[branch.action])]
    result = combined(state, 1.0, kept or backup.branches, backup.minimize)
    average = f"{figure(gain)} a step"
    if mdp.event_rate:
        average = (
            f"{figure(solution.values[state])} per unit of time. The clock takes {figure(mdp.event_rate)} "
            f"steps in that time, so it is {average}"
        )
    lines = [
        f"The average {paid} from {name} is {average}. Here V is a relative value, and Q the "
        f"sum of probability × ({paid} + V(next state))",
        "",
        *(line for branch in _shown(result)[0] for line in branch_lines(mdp, result, branch)),
        *(
            f"{_action(mdp, one.action)} leads to a worse average"
            for one in backup.branches
            if one not in kept
        ),
        "",
    ]
    rule = "the mean Q" if backup.follows_policy else "the best Q"
    sum_ = f"{figure(result.value)} - {_factor(gain)} = {figure(result.value - gain)}"
    return "\n".join([*lines, f"V({name}) = {rule} - the average = {sum_}"])


def _soft_text(solution: Solution, backup: Backup) -> str:
    mdp, name, minus = solution.mdp, _state(solution.mdp, backup.state), "-" * backup.minimize
    t = figure(solution.temperature or 0.0)
    rule = f"{minus}{t} × log Σ exp({minus}Q({name}, a) / {t})"
    if backup.follows_policy:
        rule = f"Σ π(a) × (Q({name}, a) {'+' if minus else '-'} {t} × log π(a))"
    lines = [line for branch in _shown(backup)[0] for line in branch_lines(mdp, backup, branch)]
    return "\n".join([*lines, "", f"V({name}) = {rule} = {figure(solution.values[backup.state])}"])


def _shown(backup: Backup) -> tuple[list[Branch], list[Branch]]:
    """Of very many actions, only the best or the likeliest are written out. The others come second."""
    by_merit = sorted(backup.branches, key=lambda branch: (-(branch.chance or 0.0), -backup.merit(branch)))
    return sorted(by_merit[:MOST_ACTIONS]), by_merit[MOST_ACTIONS:]


def backup_text(mdp: Outline, backup: Backup, tol: float = 1e-6) -> str:
    """The rule, each action's sum, and the result."""
    name = _state(mdp, backup.state)
    best, paid = ("the smallest", "cost") if backup.minimize else ("the largest", "reward")
    rule = "the mean under the policy of" if backup.follows_policy else best
    heading = f"V({name}) is {rule} Q({name}, a), the sum of probability × ({paid} + gamma × V(next state))"
    return f"{heading}\n\n{arithmetic(mdp, backup, tol)}"


def arithmetic(mdp: Outline, backup: Backup, tol: float = 1e-6) -> str:
    shown, rest = _shown(backup)
    lines = [line for branch in shown for line in branch_lines(mdp, backup, branch)]
    if backup.follows_policy:
        parts = [f"{figure(branch.chance or 0.0)} × {_factor(branch.q_value)}" for branch in shown]
        if rest:
            share = combined(backup.state, backup.gamma, rest).value
            parts.append(f"{_factor(share)} from {counted(len(rest), 'more action')}")
        result = f"{' + '.join(parts)} = {figure(backup.value)}"
    else:
        operator, worse = ("min", "smaller") if backup.minimize else ("max", "larger")
        parts = [figure(branch.q_value) for branch in shown] + [f"and {len(rest):,} no {worse}"] * bool(rest)
        best = " or ".join(_action(mdp, action) for action in backup.best_actions(tol)[:MOST_ACTIONS])
        result = f"{operator}({', '.join(parts)}) = {figure(backup.value)}" + f", by {best}" * (
            math.isfinite(backup.value)
        )
    return "\n".join([*lines, "", f"V({_state(mdp, backup.state)}) = {result}"])


def branch_lines(mdp: Outline, backup: Backup, branch: Branch) -> list[str]:
    head = f"Q({_state(mdp, backup.state)}, {_action(mdp, branch.action)})"
    shown = branch.terms if len(branch.terms) <= MOST_TERMS else branch.terms[: MOST_TERMS - 1]
    rows = [(term_text(term, backup.gamma), _destination(mdp, term)) for term in shown]
    if rest := branch.terms[len(shown) :]:
        share = branch_of(branch.action, rest, backup.gamma).q_value
        rows.append((_factor(share), f"from {len(rest):,} more outcomes"))
    if len(rows) == 1:
        return [f"{head} = {rows[0][0]} = {figure(branch.q_value)}   {rows[0][1]}"]
    width, indent = max(len(product) for product, _ in rows), " " * len(head)
    starts = [f"{head} =", *[f"{indent} +"] * (len(rows) - 1)]
    lines = [f"{start} {row[0]:{width}}   {row[1]}" for start, row in zip(starts, rows, strict=True)]
    return [*lines, f"{indent} = {figure(branch.q_value)}"]


def term_text(term: Term, gamma: float) -> str:
    return f"{figure(term.probability)} × ({figure(term.reward)} + {figure(gamma)} × {_factor(term.future)})"


def figure(number: float) -> str:
    """Enough digits for a reader to redo the sum, and none of the noise beyond them."""
    return f"{number + 0.0:.6g}"


def _factor(number: float) -> str:
    return f"({figure(number)})" if number < 0 else figure(number)


def _destination(mdp: Outline, term: Term) -> str:
    return f"{'ends in' if term.terminated else 'to'} {_state(mdp, term.next_state)}"


def _state(mdp: Outline, state: int) -> str:
    return printable(mdp.state_names.label(state))


def _action(mdp: Outline, action: int) -> str:
    return printable(mdp.action_names.label(action))


def _learned(solution: Solution, state: int) -> str:
    mdp, name = solution.mdp, _state(solution.mdp, state)
    lines = ["These were learned without a model, so there are no outcomes to sum over.", ""]
    if (table := solution.known_q_values) is not None:
        lines += [
            f"Q({name}, {_action(mdp, at)}) = {figure(table[state, at])}" for at in mdp.legal_actions(state)
        ]
    return "\n".join([*lines, f"V({name}) = {figure(solution.values[state])}"])


def _searched(solution: Solution, state: int) -> str:
    """The explored part ends where the search stopped, so sums over its outcomes would be wrong."""
    mdp, name = solution.mdp, _state(solution.mdp, state)
    if mdp.terminal[state]:
        return f"The search did not go on from {name}: it ends the episode, or the policy never leads there."
    q_values = solution.q_by_pair[mdp.first_pair[state] : mdp.first_pair[state + 1]]
    lines = ["These are from a search, with the heuristic for the states that it did not explore.", ""]
    lines += [
        f"Q({name}, {_action(mdp, action)}) = {figure(q_value)}"
        for action, q_value in zip(mdp.legal_actions(state), q_values, strict=True)
    ]
    return "\n".join([*lines, f"V({name}) = {figure(solution.values[state])}"])


def values_found_again(solution: Solution, steps_left: int) -> Floats:
    """A solution keeps its values only for the whole horizon, so these are found again."""
    mdp, payments = solution.mdp.known().replace(gamma=solution.gamma), solution.final_payments
    if steps_left == 0:
        return np.zeros(mdp.n_states) if payments is None else payments
    return planning.solve(mdp, horizon=steps_left, initial_values=payments, progress=False).values
