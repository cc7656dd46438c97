"""One state's Bellman backup, in numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.view.scene import Scene, name_of, state_name
from gym_dp.view.style import number


class Line(NamedTuple):
    left: str
    right: str = ""
    kind: str = "outcome"
    """Or "action", or "chosen" for an action that the picture marks."""


def backup_lines(scene: Scene, state: int, room: int) -> list[Line]:
    """Each action with its Q-value and its outcomes. Beyond `room` lines, the best and likeliest are kept."""
    mdp, values = scene.mdp, scene.values
    if mdp.terminal[state]:
        return [Line("Terminal: nothing follows.")]
    states = np.array([state])
    q_values = np.full(mdp.n_actions, np.nan) if values is None else scene.q_values(states)[0]
    chosen, legal = scene.chosen(states)[0], mdp.legal_actions(state)
    shown = legal
    if len(legal) > room:
        by_merit = sorted(legal, key=lambda action: (not chosen[action], -q_values[action]))
        shown = sorted(by_merit[: max(1, (room - 1) // 3)])
    spare = room - len(shown) - (shown is not legal)
    lines = []
    for action in shown:
        kind = "chosen" if chosen[action] else "action"
        lines.append(Line(name_of(mdp.action_names, action), number(q_values[action]), kind))
        if mdp.stand_in or scene.known_q_values is not None:  # These Q-values are no sum over the outcomes.
            continue
        fair_share = spare // len(shown)
        lines += _outcome_lines(
            scene, state, action, fair_share or spare // max(1, chosen.sum()) * chosen[action]
        )
    if shown is not legal:
        lines.append(Line(f"… and {len(legal) - len(shown):,} more actions"))
    return lines


def _outcome_lines(scene: Scene, state: int, action: int, room: int) -> list[Line]:
    outcomes = sorted(scene.mdp.outcomes(state, action), key=lambda outcome: -outcome[0]) if room > 0 else []
    shown = outcomes if len(outcomes) <= room else outcomes[: room - 1]
    lines = []
    for probability, next_state, reward, terminated in shown:
        total = number(reward)
        if scene.values is not None:
            ahead = number(0.0 if terminated else scene.values[next_state])
            total += " + " + ("" if scene.gamma == 1 else f"{scene.gamma:g} × ") + ahead
        where = ("ends " if terminated else "→ ") + state_name(scene.mdp, next_state)
        lines.append(Line(f"{probability:.3g} × ({total.replace('+ −', '− ')})", where))
    if rest := outcomes[len(shown) :]:
        lines.append(Line(f"… {len(rest):,} {'more' if shown else 'outcomes'}"))
    return lines
