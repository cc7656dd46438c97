"""The expected visits of whichever policy is on show."""

from __future__ import annotations

from dataclasses import replace

from gym_dp.adapters.from_env import step_limit
from gym_dp.analysis.outcomes import outcomes
from gym_dp.engine.building_blocks import greedy_policy
from gym_dp.engine.solution import Solution
from gym_dp.numerics.arrays import Floats
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.window.playback.background import Latest
from gym_dp.view.window.playback.subject import Subject


class Visits:
    """The last counts stay on show while the next are worked out in the background."""

    def __init__(self) -> None:
        self.counts: Floats | None = None
        self._work: Latest[Floats] = Latest()
        self._scene: Scene | None = None

    def follow(self, scene: Scene, timed: Solution | None, subject: Subject, wait: bool) -> None:
        """`timed` is a plan with a horizon, of which the scene holds only one step."""
        if scene is not self._scene:
            self._scene = scene
            self._work.ask(lambda: _expected_visits(scene, timed, subject))
        while (finished := self._work.poll(wait)) is not None:
            self.counts = None
            self.counts = finished.result()


def _expected_visits(scene: Scene, timed: Solution | None, subject: Subject) -> Floats:
    mdp, policy = subject.mdp or scene.mdp, timed or scene.policy
    if policy is None:
        if scene.values is None:
            raise ValueError("they need a policy, and this agent can only be asked")
        policy = greedy_policy(mdp, scene.values, gamma=scene.mdp.gamma)
    # A task that never ends would have nothing but infinities, so there the count is for one episode.
    endless = timed is None and mdp.known().rows.successor.max(initial=0) < mdp.n_states
    # Visits are not discounted, and with gamma 0 the return, which is not wanted, always exists.
    # In continuous time they count the ticks of the clock, which are what the window plays.
    ticking = replace(mdp.known(), event_rate=None)
    return outcomes(ticking, policy, step_limit(subject.env) if endless else None, gamma=0.0).visits
