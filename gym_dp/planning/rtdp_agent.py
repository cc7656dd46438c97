"""RTDP live: planning while acting."""

from __future__ import annotations

from typing import Any

import numpy as np

from gym_dp.model.from_env import Source
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.model.rows import Floats, Integers
from gym_dp.planning.bellman import backup
from gym_dp.planning.explorer import Explorer
from gym_dp.planning.greedy import discount
from gym_dp.planning.implicit_search import solution_of
from gym_dp.planning.optimism import Heuristic, start_optimistically
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution
from gym_dp.planning.trials import BACKUPS, SOLVED, UNEXPLORED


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
        self, source: Source | ImplicitMDP, *, heuristic: Heuristic | None = None, gamma: float | None = None
    ) -> None:
        self._planner: _OnModel | _OnImplicit
        if isinstance(source, ImplicitMDP):
            gamma = discount(source, gamma)
            self._planner = _OnImplicit(Explorer(source, heuristic, gamma))
        else:
            self._planner = _OnModel(Run(source, "RTDP (live)", {"gamma": gamma, "threads": 1}), heuristic)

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
    def __init__(self, run: Run, heuristic: Heuristic | None) -> None:
        self.run = run
        start_optimistically(run, heuristic)
        self.routes: Integers | None = None

    def act(self, observation: Any) -> Any:
        run = self.run
        mdp, loops, state = run.mdp, run.reduction.loops, state_of(run.mdp, observation)
        if not run.problem.is_live[state]:
            return action_for_step(mdp, mdp.legal_actions(state)[0])
        leader = state if loops is None else int(loops.leader[state])
        value, pair = backup(run.problem.rows, run.gamma, leader, run.values)
        run.values[[state, leader]] = value
        run.backup_counts[state] += 1
        run.backups, run.proof = run.backups + 1, None
        if loops is None:
            return action_for_step(mdp, int(mdp.pair_action[pair]))
        if not loops.inner[mdp.rows.first_pair[state] : mdp.rows.first_pair[state + 1]].any():
            return action_for_step(mdp, int(mdp.pair_action[loops.origin[pair]]))
        # In a zero-reward loop every move ties, so the agent needs a route to the exit that it has chosen.
        if self.routes is None or run.choice[leader] != pair:
            run.choice[leader] = pair
            self.routes = run.actions(run.choice)
        return action_for_step(mdp, int(self.routes[state]))

    def arrays(self) -> tuple[Floats, Integers]:
        return self.run.visible_values(), self.run.backup_counts.copy()

    def solution(self) -> Solution:
        self.run.converged = False
        return self.run.solution()


class _OnImplicit:
    def __init__(self, explorer: Explorer) -> None:
        self.explorer = explorer

    def act(self, state: Any) -> Any:
        explorer = self.explorer
        node = explorer.node(state)
        if explorer.search.row[node] == UNEXPLORED:
            explorer.explore(node)
        search = explorer.search
        if search.label[node] == SOLVED:
            return next(iter(explorer.model.actions(state)), None)
        search.values[node], search.choice[node] = backup(
            explorer.rows, explorer.gamma, search.row[node], search.values
        )
        search.counts[node] += 1
        search.counters[BACKUPS] += 1
        return list(explorer.actions)[explorer.pair_action.filled[search.choice[node]]]

    def arrays(self) -> tuple[Floats, Integers]:
        states = slice(0, 2 * len(self.explorer.labels), 2)
        return self.explorer.search.values[states].copy(), self.explorer.search.counts[states].copy()

    def solution(self) -> Solution:
        return solution_of(self.explorer, None, error_bound=np.inf, converged=False)
