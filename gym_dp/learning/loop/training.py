"""Everything around an update rule: the options, the run, who watches it, and the `Solution`."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable
from typing import Any, Literal, TypedDict

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_dp.adapters.from_env import Source
from gym_dp.adapters.outline import outline
from gym_dp.adapters.table_limits import check_table_size
from gym_dp.adapters.truncation import limit_with
from gym_dp.engine.driver.listeners import Listeners, Step
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import NOT_STARTED
from gym_dp.learning.loop.evidence import no_evidence, with_room_for
from gym_dp.learning.loop.experience import FromModel, FromSteps, masks_are_advice
from gym_dp.learning.loop.latest import as_move, new_latest
from gym_dp.learning.loop.learner import DRAWS_A_STEP, EPISODE, STATE, STEPS_LEFT, UNTIL, Learner
from gym_dp.learning.loop.proper_policy import proper_policy
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Decay, Schedule, by_episode
from gym_dp.learning.loop.trust import is_trusted
from gym_dp.model.agents import Agent
from gym_dp.model.labels import suggestion
from gym_dp.model.limits import checked_count, default_step_limit
from gym_dp.model.outline import Outline
from gym_dp.model.seeds import generator
from gym_dp.model.values import Values, read_values
from gym_dp.numerics.arrays import Floats
from gym_dp.numerics.draws import no_draws, stocked
from gym_dp.numerics.pacing import call_sizes
from gym_dp.simulation.simulate import checked_episodes

EPISODES = 10_000
EPSILON = Decay(1.0, 0.02, over=0.8)


class Training(TypedDict, total=False):
    """The options of every learner. The last four are those of `Watching`, and do not change the answer."""

    episodes: int
    """10,000 by default."""
    seed: int | None
    gamma: float | None
    alpha: Schedule | None
    """The step size. By default it shrinks for each entry of the table as that entry is updated."""
    initial_values: Values
    """One number, one for each state, or one for each state and action; 0 by default."""
    max_steps: int | None
    """Truncate episodes here, in place of the environment's own limit. A user's shorter `TimeLimit` holds."""
    record: bool
    callback: Callable[[Step], object] | None
    every: Literal["sweep", "backup"] | int
    """Watchers see each episode ("sweep"), each step ("backup"), or every so many episodes."""
    progress: bool | None


def control(
    method: Callable[..., Solution],
    rule: Rule,
    source: Source,
    epsilon: Schedule,
    options: Training,
    exploring_starts: bool = False,
) -> Solution:
    """Learn action values while acting ε-greedily."""
    return _Run(method, rule, source, options, epsilon, exploring_starts=exploring_starts).finish()


def predict(
    method: Callable[..., Solution], rule: Rule, source: Source, policy: Agent, options: Training
) -> Solution:
    """Learn the state values of a policy. With no policy to follow, ε = 1 makes it uniform."""
    return _Run(method, rule, source, options, 1.0, predicting=True, policy=policy).finish()


class _Run:
    def __init__(
        self,
        function: Callable[..., Solution],
        rule: Rule,
        source: Source,
        options: Training,
        epsilon: Schedule,
        *,
        exploring_starts: bool = False,
        predicting: bool = False,
        policy: Agent = None,
    ) -> None:
        method = function.__name__
        _check_names(function, options)
        self.method, self.rule, self.predicting = method, rule, predicting
        every = options.get("every", "sweep")
        self.stride = 1 if isinstance(every, str) else checked_count("every", every)
        self.listeners = Listeners(
            method,
            record=options.get("record", False),
            callback=options.get("callback"),
            every=every if isinstance(every, str) else "sweep",
            progress=options.get("progress"),
        )
        self.episodes = episodes = checked_episodes(options.get("episodes", EPISODES))

        mdp, self.random = outline(source).replace(gamma=options.get("gamma")), generator(options.get("seed"))
        check_table_size(mdp)
        limit = limit_with(source, options.get("max_steps")) or default_step_limit(mdp)
        self.experience: FromModel | FromSteps
        if isinstance(source, gym.Env) and not is_trusted(source, mdp):
            env_seed = None if options.get("seed") is None else int(self.random.integers(2**31))
            self.experience = FromSteps(source, mdp, limit, exploring_starts, env_seed)
        else:
            self.experience = FromModel(source, mdp.known(), exploring_starts)

        table = _initial_table(mdp, options.get("initial_values"), 1 if predicting else mdp.n_actions)
        alpha = options.get("alpha")
        is_default = alpha is None and options.get("initial_values") is None
        self.must_end = mdp.gamma == 1 and is_default and not predicting
        # The uniform policy finds the legal actions as it goes, unless the model allows more than the masks.
        has_policy = predicting and (policy is not None or masks_are_advice(source))
        self.learner = Learner(
            table=table,
            updates=np.zeros(table.shape, np.int64),
            legal=self.experience.legal,
            policy=self.experience.follow(policy) if has_policy else np.empty((0, 0)),
            gamma=mdp.gamma,
            alphas=np.empty(0) if alpha is None else by_episode("alpha", alpha, episodes),
            forgetting=rule.forgetting,
            evidence=no_evidence(0 if predicting else mdp.n_states, mdp.n_actions),
            epsilons=by_episode("epsilon", epsilon, episodes),
            simulator=self.experience.simulator,
            limit=limit,
            draws=no_draws(DRAWS_A_STEP + rule.draws),
            now=np.array([0, NOT_STARTED, 0, 0], np.int64),
            returns=np.zeros(episodes),
            lengths=np.zeros(episodes, np.int64),
            latest=new_latest(self.listeners.wants_backups),
        )
        self.shown_values = self.values()
        self.shown_counts = np.zeros(mdp.n_states, np.int64)

    def finish(self) -> Solution:
        with self.listeners:
            self.train()
        learner, listeners = self.learner, self.listeners
        values, done, counts = self.values(), learner.now[EPISODE], learner.updates.sum(axis=1)
        if not np.isfinite(values).all():
            raise FloatingPointError(f"{self.method} diverged: its values overflowed; try a smaller alpha")
        return Solution(
            mdp=self.experience.mdp(),
            values=values,
            policy=proper_policy(self.q_values(), learner.evidence) if self.must_end else self.policy(),
            method=f"policy evaluation ({self.method})" if self.predicting else self.method,
            gamma=learner.gamma,
            error_bound=math.inf,
            converged=False,
            covered=np.ones(len(values), bool),
            is_evaluation=self.predicting,
            backups=int(counts.sum()),
            backup_counts=counts,
            seconds=time.perf_counter() - listeners.started,
            history=listeners.history,
            known_q_values=None if self.predicting else self.q_values(),
            learning_curve=learner.returns[:done],
            episode_lengths=learner.lengths[:done],
        )

    def train(self) -> None:
        listeners, now = self.listeners, self.learner.now
        memory, sizes = self.rule.new_memory(self.learner), call_sizes()
        if listeners.present:
            self.show("start")
        while now[EPISODE] < self.episodes and not listeners.asked_to_stop:
            steps, until = 1 if listeners.wants_backups else next(sizes), self.episodes
            if listeners.present:
                until = min(int(now[EPISODE] // self.stride + 1) * self.stride, until)
            memory = self.rule.make_room(memory, steps)
            self.learner = self.learner._replace(
                draws=stocked(self.learner.draws, self.random, steps),
                evidence=with_room_for(self.learner.evidence, steps),
            )
            now[STEPS_LEFT], now[UNTIL] = steps, until
            self.experience.run(self.rule, self.learner, memory)
            if listeners.wants_backups:
                self.show("episode" if now[STATE] == NOT_STARTED else "backup")
            elif listeners.present and now[EPISODE] == until:
                self.show("episode")
            if listeners.progress_is_due():
                listeners.progress(now[EPISODE] / self.episodes, f"episode {now[EPISODE]:,}")

    def show(self, phase: str) -> None:
        learner = self.learner
        values, counts = self.values(), learner.updates.sum(axis=1)
        updated = np.flatnonzero(counts != self.shown_counts)
        self.listeners.show(
            phase=phase,
            values=values.copy(),
            policy=self.policy(),
            change=float(np.abs(values - self.shown_values).max()),
            error_bound=math.inf,
            sweeps=int(self.learner.now[EPISODE]),
            backups=int(counts.sum()),
            backup_counts=counts.copy(),
            state=int(updated[0]) if self.listeners.wants_backups and len(updated) == 1 else None,
            q_values=None if self.predicting else self.q_values(),
            move=as_move(learner.latest) if len(learner.latest) and phase != "start" else None,
            episode_return=float(learner.returns[learner.now[EPISODE] - 1]) if phase == "episode" else None,
        )
        self.shown_values, self.shown_counts = values, counts

    def q_values(self) -> Floats:
        table = np.where(self.experience.terminal[:, None], 0.0, self.learner.table)
        return table if self.predicting else np.where(self.learner.legal, table, -np.inf)

    def values(self) -> Floats:
        return np.asarray(self.q_values().max(axis=1))

    def policy(self) -> NDArray[Any]:
        if not self.predicting:
            return np.asarray(self.q_values().argmax(axis=1))
        followed, legal = self.learner.policy, self.learner.legal
        if not len(followed):
            return np.asarray(legal / legal.sum(axis=1, keepdims=True))
        return np.asarray(followed.argmax(axis=1)) if followed.max(axis=1).min() == 1 else followed.copy()


def _check_names(function: Callable[..., Solution], options: Training) -> None:
    known = [*list(inspect.signature(function).parameters)[1:-1], *Training.__annotations__]
    for name in options.keys() - known:
        hint = suggestion(name, known) or f"; it has {', '.join(known)}"
        raise TypeError(f"{function.__name__} has no option {name!r}{hint}")


def _initial_table(mdp: Outline, given: Values, columns: int) -> Floats:
    """From anything that gives a number for each state, or from one for each state and action."""
    if isinstance(given, np.ndarray | list) and np.shape(given) == (mdp.n_states, columns):
        table = np.array(given, np.float64)
    else:
        table = np.repeat(
            read_values(mdp, 0.0 if given is None else given, "initial_values")[:, None], columns, 1
        )
    if not np.isfinite(table).all():
        raise ValueError("a learner's initial_values must be finite")
    return table
