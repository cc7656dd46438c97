"""How long an episode may last."""

from __future__ import annotations

from numbers import Integral

from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline

CONTINUING_STEPS = 200
FEWEST_EPISODIC_STEPS = 1000


def default_step_limit(mdp: Outline) -> int:
    """200 for a task that never ends, and otherwise ten steps a state, but at least 1000."""
    if not isinstance(mdp, MDP) or mdp.terminal.any() or mdp.rows.successor.max(initial=0) >= mdp.n_states:
        return max(FEWEST_EPISODIC_STEPS, 10 * mdp.n_states)
    return CONTINUING_STEPS


def checked_count(name: str, count: object, least: int = 1) -> int:
    """An argument that counts something. 1e4 passes, since it is a whole number."""
    if isinstance(count, float) and count.is_integer():
        count = int(count)
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < least:
        raise ValueError(f"{name} is {count!r}, but must be a whole number, at least {least}")
    if int(count) >= 2**63:
        raise ValueError(f"{name} is {count!r}, but must be below 2**63")
    return int(count)
