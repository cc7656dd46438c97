"""An environment whose model changes once, which a learner has to notice."""

from __future__ import annotations

from dataclasses import dataclass

from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline


@dataclass(frozen=True)
class Change:
    """Episodes follow `before` until `steps` steps have been taken, and those that start later `after`."""

    before: MDP
    after: MDP
    steps: int
    outline: Outline
    """What holds for both. It has no transitions, so nothing can be planned on the wrong one."""


def change_of(env: object) -> Change | None:
    change = getattr(env, "change", None)
    return change if isinstance(change, Change) else None
