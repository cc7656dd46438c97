"""One state's Bellman backup, as lines for a narrow panel. `analysis/backup.py` does the arithmetic."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.analysis.backup import Branch, Term, backup_of
from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.view.pictures.names import action_name, state_name
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import number


class Line(NamedTuple):
    left: str
    right: str = ""
    kind: str = "outcome"
    """Or "rule", "action", "chosen" for an action that the picture marks, or "result"."""


def backup_lines(scene: Scene, state: int, room: int) -> list[Line]:
    """Each action with its Q-value and its outcomes. Beyond `room` lines, the best and likeliest are kept."""
    mdp = scene.mdp
    grid = mdp.layout.holding(mdp.n_states) if isinstance(mdp.layout, GridLayout) else None
    if grid is not None and grid.cells.flat[state] in (Cell.WALL, Cell.CLIFF):
        return [Line("The agent never stands here.")]
    if mdp.terminal[state]:
        return [Line("Terminal: nothing follows.")]
    if scene.known_q_values is not None:  # A learner's are no sums over outcomes.
        known = scene.q_values_in(state)  # An action that a mask rules out has -inf.
        branches = [Branch(action, [], q_value) for action, q_value in known.items() if np.isfinite(q_value)]
        return [
            Line("The agent's own Q-values", kind="rule"),
            *_action_lines(scene, state, branches, room - 1),
        ]
    if scene.pair_q_values is not None:  # They rest on other values than those on screen.
        branches = [Branch(action, [], q_value) for action, q_value in scene.q_values_in(state).items()]
        return [Line("The Q-values", kind="rule"), *_action_lines(scene, state, branches, room - 1)]
    if scene.objective or not isinstance(mdp, MDP):
        branches = [Branch(action, [], np.nan) for action in mdp.legal_actions(state)]
        return _action_lines(scene, state, branches, room) if scene.objective or scene.values is None else []
    if scene.values is None:
        branches = backup_of(mdp, state, np.broadcast_to(0.0, mdp.n_states)).branches
        return _action_lines(scene, state, [branch._replace(q_value=np.nan) for branch in branches], room)
    backup = backup_of(mdp, state, scene.values, scene.policy if scene.is_evaluation else None)
    paid, best = ("cost", "min") if mdp.minimize else ("r", "max")
    return [
        Line(f"Q = Σ p × ({paid} + γ V(next))", kind="rule"),
        *_action_lines(scene, state, backup.branches, room - 2),
        Line("V ← Σ π × Q" if backup.follows_policy else f"V ← {best} Q", number(backup.value), "result"),
    ]


def _action_lines(scene: Scene, state: int, branches: list[Branch], room: int) -> list[Line]:
    room, chosen, shown = max(room, 2), set(scene.chosen_in(state)), branches
    if len(branches) > max(room - 4, 4):
        by_merit = sorted(
            branches, key=lambda branch: (branch.action not in chosen, -scene.mdp.signed(branch.q_value))
        )
        shown = sorted(by_merit[: max(1, room // 3)])
    spare = room - len(shown) - (len(shown) < len(branches))
    explained = [branch.action for branch in shown if branch.terms]
    if explained and spare // len(shown) < min(3, max(len(branch.terms) for branch in shown)):
        explained = [action for action in explained if action in chosen][: max(0, spare // 3)]
    lines = []
    for action, terms, q_value, chance in shown:
        weight = "" if chance is None else f"{chance:.3g} × "
        kind = "chosen" if action in chosen else "action"
        lines.append(Line(action_name(scene.mdp, action), weight + number(q_value), kind))
        if action in explained:
            lines += _outcome_lines(scene, terms, spare // len(explained))
    if len(shown) < len(branches):
        lines.append(Line(f"… and {len(branches) - len(shown):,} more actions"))
    return lines


def _outcome_lines(scene: Scene, terms: list[Term], room: int) -> list[Line]:
    shown = terms if len(terms) <= room else terms[: room - 1]
    lines = []
    for term in shown:
        total = number(term.reward)
        if scene.values is not None:
            total += " + " + ("" if scene.mdp.gamma == 1 else f"{scene.mdp.gamma:g} × ") + number(term.future)
        where = ("ends " if term.terminated else "→ ") + state_name(scene.mdp, term.next_state)
        lines.append(Line(f"{term.probability:.3g} × ({total.replace('+ −', '− ')})", where))
    if rest := terms[len(shown) :]:
        lines.append(Line(f"… {len(rest):,} more"))
    return lines
