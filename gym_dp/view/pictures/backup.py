"""One state's Bellman backup, in numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.mdp import MDP, Outcome
from gym_dp.view.pictures.names import action_name, state_name
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import number


class Line(NamedTuple):
    left: str
    right: str = ""
    kind: str = "outcome"
    """Or "action", or "chosen" for an action that the picture marks."""


def backup_lines(scene: Scene, state: int, room: int) -> list[Line]:
    """Each action with its Q-value and its outcomes. Beyond `room` lines, the best and likeliest are kept."""
    mdp = scene.mdp
    if isinstance(mdp.layout, GridLayout) and mdp.layout.cells.flat[state] in (Cell.WALL, Cell.CLIFF):
        return [Line("The agent never stands here.")]
    if mdp.terminal[state]:
        return [Line("Terminal: nothing follows.")]
    room, legal = max(room, 2), mdp.legal_actions(state)
    q_values = dict.fromkeys(legal, np.nan) | scene.q_values_in(state)
    chosen = set(scene.chosen_in(state))
    shown = legal
    if len(legal) > max(room - 4, 2):
        by_merit = sorted(legal, key=lambda action: (action not in chosen, -q_values[action]))
        shown = sorted(by_merit[: max(1, room // 3)])
    spare = room - len(shown) - (len(shown) < len(legal))
    # A learner's Q-values are no sums over outcomes.
    explained = [] if not isinstance(mdp, MDP) or scene.known_q_values is not None else shown
    outcomes = {action: mdp.known().outcomes(state, action) for action in explained}
    if spare // len(shown) < min(3, max(map(len, outcomes.values()), default=0)):
        explained = [action for action in explained if action in chosen][: spare // 3]
    lines = []
    for action in shown:
        kind = "chosen" if action in chosen else "action"
        lines.append(Line(action_name(mdp, action), number(q_values[action]), kind))
        if action in explained:
            lines += _outcome_lines(scene, outcomes[action], spare // len(explained))
    if len(shown) < len(legal):
        lines.append(Line(f"… and {len(legal) - len(shown):,} more actions"))
    return lines


def _outcome_lines(scene: Scene, outcomes: list[Outcome], room: int) -> list[Line]:
    outcomes = sorted(outcomes, key=lambda outcome: -outcome[0])
    shown = outcomes if len(outcomes) <= room else outcomes[: room - 1]
    lines = []
    for probability, next_state, reward, terminated in shown:
        total = number(reward)
        if scene.values is not None:
            ahead = number(0.0 if terminated else float(scene.values[next_state]))
            total += " + " + ("" if scene.mdp.gamma == 1 else f"{scene.mdp.gamma:g} × ") + ahead
        where = ("ends " if terminated else "→ ") + state_name(scene.mdp, next_state)
        lines.append(Line(f"{probability:.3g} × ({total.replace('+ −', '− ')})", where))
    if rest := outcomes[len(shown) :]:
        lines.append(Line(f"… {len(rest):,} more"))
    return lines
