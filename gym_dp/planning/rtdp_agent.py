"""RTDP live: planning while acting."""

from __future__ import annotations

from typing import Any

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Options, Solution, Start, Task, drive
from gym_dp.engine.bellman import backup
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.greedy import actions_of
from gym_dp.engine.search.implicit import ImplicitSpace
from gym_dp.engine.search.labelling import UNEXPLORED, is_solved, update
from gym_dp.engine.search.optimism import start_optimistically
from gym_dp.engine.steps import Tally
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.model.values import Values
from gym_dp.numerics.arrays import Floats, Integers

METHOD = "RTDP (live)"


class RTDPAgent:
    """An agent for your own loop. Each `act` backs up the state that it is in, then acts greedily.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> env = gym.make("DPGrid-v0", map=["S..T"])
    >>> agent = RTDPAgent(env)
    >>> for episode in range(5):
    ...     _ = dp.rollout(env, agent)
    >>> agent.values.tolist()
    [-3.0, -2.0, -1.0, 0.0]
    """

    def __init__(
        self, source: Source | ImplicitMDP, *, heuristic: Values = None, gamma: float | None = None
    ) -> None:
        self._planner: _OnModel | _OnImplicit
        # With no sweeps to spend, the driver only makes a solution of the present values.
        options: Options = {"gamma": gamma, "threads": 1, "max_sweeps": 0}
        if isinstance(source, ImplicitMDP):
            self._planner = _OnImplicit(Settings(METHOD, source, options), source, heuristic)
        else:
            self._planner = _OnModel(Task(METHOD, source, options), heuristic)

    def act(self, observation: Any) -> Any:
        return self._planner.act(observation)

    @property
    def values(self) -> Floats:
        """The present values, which never underestimate."""
        return self._planner.arrays()[0]

    @property
    def backup_counts(self) -> Integers:
        return self._planner.arrays()[1]

    @property
    def backups(self) -> int:
        return int(self.backup_counts.sum())

    def solution(self) -> Solution:
        """The present values and their greedy policy."""
        return self._planner.solution()


class _OnModel:
    def __init__(self, task: Task, heuristic: Values) -> None:
        self.task, self.choice = task, task.problem.first_choice()
        self.counts = start_optimistically(task, heuristic).rounds * task.problem.is_live.astype(np.int64)
        self.is_merged = np.isin(np.arange(task.mdp.n_states), task.reduction.merged_states)
        self.routes: Integers | None = None

    def act(self, observation: Any) -> Any:
        task, mdp, state = self.task, self.task.mdp, state_of(self.task.mdp, observation)
        if not task.problem.is_live[state]:
            return action_for_step(mdp, mdp.legal_actions(state)[0])
        (leader,) = task.reduction.leaders_of(np.array([state], np.uint32))
        value, pair = backup(task.problem.rows, mdp.gamma, leader, task.values)
        task.values[[state, leader]] = value
        self.counts[state] += 1
        if not self.is_merged[state]:
            return action_for_step(mdp, int(mdp.pair_action[task.reduction.original_pair(pair)]))
        # In a zero-reward loop every move ties, so the agent needs a route to the exit that it has chosen.
        if self.routes is None or self.choice[leader] != pair:
            self.choice[leader] = pair
            self.routes = actions_of(mdp, task.reduction.original_choice(self.choice, task.values))
        return action_for_step(mdp, int(self.routes[state]))

    def arrays(self) -> tuple[Floats, Integers]:
        return self.task.criterion.values_of(Start(self.task.values)), self.counts.copy()

    def solution(self) -> Solution:
        now = Start(self.task.values, tally=Tally(int(self.counts.sum()), self.counts))
        return drive(self.task, self.task.criterion, iter([now]))


class _OnImplicit:
    def __init__(self, settings: Settings, model: ImplicitMDP, heuristic: Values) -> None:
        self.settings, self.space = settings, ImplicitSpace(settings, model, heuristic)

    def act(self, state: Any) -> Any:
        explorer = self.space.explorer
        node = explorer.node(state)
        if explorer.search.row[node] == UNEXPLORED:
            explorer.explore(node)
        if is_solved(explorer.search, node):
            return next(iter(explorer.model.actions(state)), None)
        with np.errstate(invalid="ignore"):
            update(explorer.rows, explorer.gamma, explorer.search, node)
        return list(explorer.actions)[explorer.pair_action.filled[explorer.search.choice[node]]]

    def arrays(self) -> tuple[Floats, Integers]:
        explorer = self.space.explorer
        values, counts = map(explorer.by_state, (explorer.search.values, explorer.search.counts))
        return explorer.model.signed(values.copy()), counts.copy()

    def solution(self) -> Solution:
        now = Start(self.space.search.values, tally=self.space.tally())
        return self.space.completed(drive(self.settings, self.space.criterion, iter([now])))
