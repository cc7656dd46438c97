"""One episode, a move at a time."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any

from gym_dp.engine.options import DEFAULT_TOL
from gym_dp.engine.solution import Solution
from gym_dp.envs.tabular import TabularEnv
from gym_dp.model.layout import GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.numerics.arrays import Floats
from gym_dp.planning.rtdp_agent import RTDPAgent
from gym_dp.simulation.agents import as_function, horizon_of
from gym_dp.simulation.rollout import episode_limit
from gym_dp.view.pictures.cutting import values_by_time
from gym_dp.view.pictures.scene import Scene, Walk, policy_to_draw
from gym_dp.view.window.playback.subject import Subject

MOST_KEPT = 20_000_000
LONGEST_TRAIL = 4000


@lru_cache(maxsize=1)
def _over_time(plan: Solution) -> list[tuple[Floats, Floats | None]]:
    """The values and Q-values by steps left. A plan with too many keeps its first step's values on screen."""
    steps = plan.horizon or 0
    if isinstance(plan.mdp, MDP) and steps * (plan.mdp.n_states + len(plan.mdp.pair_action)) <= MOST_KEPT:
        return list(values_by_time(plan))
    return [(plan.values, None)] * steps


class Episode:
    """It steps the user's own environment, wrappers and all, so the agent sees what it always sees."""

    def __init__(self, subject: Subject, seed: int | None, start: int | None = None) -> None:
        self.subject = subject
        env, agent = subject.env, subject.agent
        self._act = as_function(agent, env, seed=seed)
        limit = episode_limit(env, agent)
        self.limit = min(limit, horizon_of(agent) or limit)
        self._observation, _ = env.reset(seed=seed, options=None if start is None else {"state": start})
        self.trail: deque[int] = deque(maxlen=LONGEST_TRAIL)
        self.steps = 0
        self.action: int | None = None
        self.reward = self.discounted_return = 0.0
        self.terminated = self.over = False
        self.progress = 1.0
        """How much of the last move has been shown."""
        self.offer = 0
        """The action that a driver has picked, where arrows are not directions."""
        self._arrive()
        # Averages and soft values are no prediction of the return.
        predicts = self.scene is not None and self.scene.objective in ("", "limits", "periods")
        values = self.scene.values if self.scene and predicts else None
        self.predicted = None if values is None or self.state is None else float(values[self.state])

    @property
    def state(self) -> int | None:
        return self.trail[-1] if self.trail else None

    @property
    def walk(self) -> Walk | None:
        return Walk(list(self.trail), self.action, self.progress) if self.trail else None

    @cached_property
    def frame(self) -> Any:
        """The environment's own picture of this moment."""
        return self.subject.env.unwrapped.render()

    @cached_property
    def scene(self) -> Scene | None:
        """What the agent knows at this moment. For most agents it never changes."""
        scene, agent = self.subject.scene, self.subject.agent
        if scene is None:
            return None
        if isinstance(agent, Solution) and agent.policies is not None:
            steps_left = max(1, len(agent.policies) - self.steps)
            values, q_values = _over_time(agent)[steps_left - 1]
            policy = policy_to_draw(agent.policies[steps_left - 1], scene.objective)
            scene = replace(scene, objective=scene.objective or "periods" * agent.by_period)
            return replace(scene, values=values, pair_q_values=q_values, policy=policy, tie=None)
        if isinstance(agent, RTDPAgent) and len(counts := agent.backup_counts) == scene.mdp.n_states:
            blank = (counts == 0) & ~scene.mdp.terminal
            return replace(scene, values=agent.values, tie=DEFAULT_TOL, backup_counts=counts, blank=blank)
        return scene

    @property
    def offers(self) -> list[int]:
        """The actions that a driver can pick from."""
        mdp = self.subject.mdp
        if isinstance(mdp, MDP) and self.state is not None:
            return mdp.legal_actions(self.state)
        return list(range(int(getattr(self.subject.env.action_space, "n", 0))))

    def drive(self, down: int, right: int) -> None:
        """On a grid an arrow is a move. Elsewhere left and right pick an action, and up or down takes it."""
        layout = getattr(self.subject.mdp, "layout", None)
        if isinstance(layout, GridLayout) and (down, right) in layout.moves:
            self.move(layout.moves.index((down, right)))
        elif right:
            self.offer = self.offers[(self.offers.index(self.offer) + right) % len(self.offers)]
        else:
            self.move(self.offer)

    def move(self, chosen: int | None = None) -> None:
        """Take the agent's action, or the one with this number."""
        if self.over:
            return
        if chosen is None:
            action = self._act(self._observation, self.steps)
        else:
            action = chosen if self.subject.mdp is None else action_for_step(self.subject.mdp, chosen)
        self._observation, reward, terminated, truncated, _ = self.subject.env.step(action)
        self.action = int(action) if isinstance(action, Integral) else chosen
        self.reward = float(reward)
        self.discounted_return += self.subject.gamma**self.steps * self.reward
        self.steps += 1
        self.terminated = bool(terminated)
        self.over = bool(terminated or truncated or self.steps >= self.limit)
        self.progress = 0.0
        self._arrive()

    def _arrive(self) -> None:
        for stale in "frame", "scene":
            self.__dict__.pop(stale, None)
        mdp, inner = self.subject.mdp, self.subject.env.unwrapped
        numbered_alike = mdp is not None and mdp.observation_numbering is None
        if isinstance(inner, TabularEnv) and inner.s is not None and numbered_alike:
            self.trail.append(inner.s)
        elif mdp is not None:
            try:
                self.trail.append(state_of(mdp, self._observation))
            except ValueError:  # A last observation, such as a bust hand, need not be a state of the model.
                self.trail.extend(list(self.trail)[-1:])
        self.offer = min(self.offers, key=lambda action: abs(action - self.offer), default=0)
