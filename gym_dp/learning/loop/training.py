"""Everything around an update rule: the run, who watches it, and the `Solution`."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.adapters.from_env import Source
from gym_dp.adapters.outline import outline
from gym_dp.adapters.table_limits import check_table_size
from gym_dp.adapters.truncation import limit_with
from gym_dp.engine.driver.listeners import Listeners
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import NOT_STARTED
from gym_dp.learning.loop.evidence import no_evidence, with_room_for
from gym_dp.learning.loop.experience import FromModel, experience_of, masks_are_advice, probabilities_of
from gym_dp.learning.loop.latest import as_move, new_latest
from gym_dp.learning.loop.learner import (
    ACTION,
    DRAWS_PER_STEP,
    ENDINGS,
    EPISODE,
    STATE,
    STEP,
    STEPS_LEFT,
    UNTIL,
    Learner,
)
from gym_dp.learning.loop.long_returns import limit_for_whole_episodes, warn_if_unsettled
from gym_dp.learning.loop.off_policy import check_coverage, warn_if_few_returns
from gym_dp.learning.loop.options import Training, budget_of, check_names, initial_table
from gym_dp.learning.loop.proper_policy import proper_policy
from gym_dp.learning.loop.rms_error import rms_error, truth_for
from gym_dp.learning.loop.room import with_room
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Decay, Schedule, rates_of
from gym_dp.model.agents import Agent
from gym_dp.model.limits import checked_count, default_step_limit
from gym_dp.model.seeds import generator
from gym_dp.numerics.arrays import Floats
from gym_dp.numerics.draws import no_draws, stocked
from gym_dp.numerics.pacing import call_sizes

EPSILON = Decay(1.0, 0.02, over=0.8)


def control(
    method: Callable[..., Solution],
    rule: Rule,
    source: Source,
    epsilon: Schedule,
    options: Training,
    exploring_starts: bool = False,
    behavior: Agent = None,
) -> Solution:
    """Learn action values while acting ε-greedily, or by a `behavior`."""
    return _Run(method, rule, source, options, epsilon, exploring_starts, behavior=behavior).finish()


def predict(
    method: Callable[..., Solution],
    rule: Rule,
    source: Source,
    policy: Agent,
    options: Training,
    behavior: Agent = None,
) -> Solution:
    """Learn the state values of a policy. With no policy to follow, ε = 1 makes it uniform."""
    return _Run(
        method, rule, source, options, 1.0, predicting=True, policy=policy, behavior=behavior
    ).finish()


class _Run:
    def __init__(
        self,
        function: Callable[..., Solution],
        rule: Rule,
        source: Source,
        options: Training,
        epsilon: Schedule,
        exploring_starts: bool = False,
        *,
        predicting: bool = False,
        policy: Agent = None,
        behavior: Agent = None,
    ) -> None:
        check_names(function, options)
        self.method, self.rule, self.predicting = function.__name__, rule, predicting
        every = options.get("every", "sweep")
        self.stride = 1 if isinstance(every, str) else checked_count("every", every)
        self.listeners = Listeners(
            self.method,
            record=options.get("record", False),
            callback=options.get("callback"),
            every=every if isinstance(every, str) else "sweep",
            progress=options.get("progress"),
        )
        self.budget, self.errors = budget_of(options), options.get("errors")
        self.spent_at = STEP if self.budget.unit == "step" else EPISODE

        self.outline = mdp = outline(source).replace(gamma=options.get("gamma"))
        check_table_size(mdp)
        self.random = generator(options.get("seed"))
        limit = limit_with(source, options.get("max_steps")) or default_step_limit(mdp)
        seeds = None if options.get("seed") is None else self.random
        self.experience = experience_of(source, mdp, limit, exploring_starts, seeds)

        followed = target = np.empty((0, 0))
        self.is_off_policy = behavior is not None
        if self.is_off_policy:
            followed = probabilities_of(mdp, behavior, source)
            target = probabilities_of(mdp, policy, source) if predicting else target
        # The uniform policy finds the legal actions as it goes, unless the model allows more than the masks.
        elif predicting and (policy is not None or masks_are_advice(source)):
            followed = self.experience.follow(policy)
        if predicting and options.get("max_steps") is None and type(self.experience) is FromModel:
            limit = limit_for_whole_episodes(source, mdp.known(), followed, limit)

        table = initial_table(mdp, options.get("initial_values"), 1 if predicting else mdp.n_actions)
        alpha = options.get("alpha")
        averages = isinstance(alpha, str) and alpha == "mean"
        self.has_default_alpha = alpha is None
        is_default = alpha is None and options.get("initial_values") is None
        self.must_end = mdp.gamma == 1 and is_default and not predicting and not rule.average_reward
        self.learner = Learner(
            table=table,
            updates=np.zeros(table.shape, np.int64),
            legal=self.experience.legal,
            policy=followed,
            target=target,
            gamma=mdp.gamma,
            alphas=np.empty(0) if alpha is None or averages else rates_of("alpha", alpha, *self.budget),
            averages=averages,
            forgetting=np.array([rule.forgetting]),
            evidence=no_evidence(0 if predicting else mdp.n_states, mdp.n_actions),
            epsilons=rates_of("epsilon", epsilon, *self.budget),
            simulator=self.experience.simulator,
            limit=limit,
            last_step=self.budget.size if self.budget.unit == "step" else 0,
            draws=no_draws(DRAWS_PER_STEP + rule.draws),
            now=np.zeros(ACTION + 1, np.int64),
            returns=np.zeros(0),
            lengths=np.zeros(0, np.int64),
            latest=new_latest(self.listeners.wants_backups),
            truth=truth_for(self.errors, mdp),
            errors=np.zeros(1),
        )
        self.learner.now[STATE] = NOT_STARTED
        if len(self.learner.truth.states):
            self.learner.errors[0] = rms_error(self.learner.truth, table, self.learner.legal)
        self.memory = rule.new_memory(self.learner)
        self.shown_values = self.values()
        self.shown_counts = np.zeros(mdp.n_states, np.int64)

    def finish(self) -> Solution:
        listeners, sizes = self.listeners, call_sizes()
        is_judged = self.predicting and self.has_default_alpha
        with listeners:
            self.check()
            if listeners.present:
                self.show("start")
            self.train(self.budget.size // 2 if is_judged else 0, sizes)
            halfway = self.values()
            self.train(self.budget.size, sizes)
        learner, mdp = self.learner, self.experience.mdp()
        values, done, counts = self.values(), learner.now[EPISODE], learner.updates.sum(axis=1)
        if not np.isfinite(values).all():
            raise FloatingPointError(f"{self.method} diverged: its values overflowed; try a smaller alpha")
        if is_judged and not listeners.asked_to_stop:
            warn_if_unsettled(self.method, learner, mdp.start, halfway, values)
        if self.is_off_policy and not self.predicting and not listeners.asked_to_stop:
            warn_if_few_returns(self.method, learner, self.memory, mdp.start)
        if self.errors is not None:
            self.errors.curves.append(learner.errors[: done + 1].copy())
        return Solution(
            mdp=mdp,
            values=mdp.signed(values),
            policy=proper_policy(self.q_values(), learner.evidence) if self.must_end else self.policy(),
            method=f"policy evaluation ({self.method})" if self.predicting else self.method,
            gamma=learner.gamma,
            error_bound=math.inf,
            converged=False,
            covered=np.ones(len(values), bool),
            is_evaluation=self.predicting,
            criterion="average" if self.rule.average_reward else "total",
            backups=int(counts.sum()),
            backup_counts=counts,
            seconds=time.perf_counter() - listeners.started,
            history=listeners.history,
            known_q_values=None if self.predicting else mdp.signed(self.q_values()),
            learning_curve=learner.returns[:done].copy(),
            episode_lengths=learner.lengths[:done].copy(),
        )

    def train(self, goal: int, sizes: Iterator[int]) -> None:
        """Go on until so much of the budget is spent."""
        listeners, now, (size, unit) = self.listeners, self.learner.now, self.budget
        while now[self.spent_at] < goal and not listeners.asked_to_stop:
            steps, episodes = 1 if listeners.wants_backups else next(sizes), int(now[EPISODE])
            if unit == "step":
                steps = min(steps, goal - int(now[STEP]))
            until = min(episodes + steps, goal)
            if listeners.present:
                until = min((episodes // self.stride + 1) * self.stride, until)
            self.make_room(steps, until)
            now[STEPS_LEFT], now[UNTIL] = steps, until
            self.experience.run(self.rule, self.learner, self.memory)
            self.check()
            is_due = now[EPISODE] % self.stride == 0 or now[self.spent_at] == size
            if listeners.wants_backups:
                self.show("episode" if now[STATE] == NOT_STARTED else "backup")
            elif listeners.present and now[EPISODE] > episodes and is_due:
                self.show("episode")
            if listeners.progress_is_due():
                listeners.progress(now[self.spent_at] / size, f"{unit} {now[self.spent_at]:,}")

    def make_room(self, steps: int, episodes: int) -> None:
        learner = self.learner
        self.memory = self.rule.make_room(self.memory, steps)
        self.learner = learner._replace(
            draws=stocked(learner.draws, self.random, steps),
            evidence=with_room_for(learner.evidence, steps),
            returns=with_room(learner.returns, episodes),
            lengths=with_room(learner.lengths, episodes),
            errors=with_room(learner.errors, 0 if self.errors is None else episodes + 1),
        )

    def check(self) -> None:
        """Refuse what experience has shown to be unsuitable, since a compiled loop cannot raise."""
        if self.is_off_policy:
            check_coverage(self.outline, self.learner, self.experience.known_states)
        if self.rule.average_reward and self.learner.now[ENDINGS]:
            raise ValueError(
                f"{self.method} learns the average reward of a task that never ends, but an episode "
                f"terminated at step {self.learner.now[STEP]:,}; for an episodic task, use dp.sarsa"
            )

    def show(self, phase: str) -> None:
        learner = self.learner
        values, counts = self.values(), learner.updates.sum(axis=1)
        updated = np.flatnonzero(counts != self.shown_counts)
        signed = self.outline.signed
        move = as_move(learner.latest) if len(learner.latest) and phase != "start" else None
        self.listeners.show(
            phase=phase,
            values=signed(values.copy()),
            policy=self.policy(),
            change=float(np.abs(values - self.shown_values).max()),
            error_bound=math.inf,
            sweeps=int(learner.now[EPISODE]),
            backups=int(counts.sum()),
            backup_counts=counts.copy(),
            state=int(updated[0]) if self.listeners.wants_backups and len(updated) == 1 else None,
            q_values=None if self.predicting else signed(self.q_values()),
            move=move.turned() if move and self.outline.minimize else move,
            episode_return=float(learner.returns[learner.now[EPISODE] - 1]) if phase == "episode" else None,
        )
        self.shown_values, self.shown_counts = values, counts

    def q_values(self) -> Floats:
        table = np.where(self.experience.terminal[:, None], 0.0, self.learner.table)
        if self.predicting:
            return table
        allowed = self.learner.legal
        if self.is_off_policy:  # The target keeps to the actions that have had a return.
            known = allowed & (self.learner.updates > 0)
            allowed = np.where(known.any(axis=1, keepdims=True), known, allowed)
        return np.where(allowed, table, -np.inf)

    def values(self) -> Floats:
        if self.rule.average_reward:
            steps_per_time = getattr(self.outline, "event_rate", None) or 1.0
            return np.full(len(self.learner.table), steps_per_time * self.rule.average_reward(self.memory))
        return np.asarray(self.q_values().max(axis=1))

    def policy(self) -> NDArray[Any]:
        if not self.predicting:
            return np.asarray(self.q_values().argmax(axis=1))
        learner = self.learner
        evaluated = learner.target if self.is_off_policy else learner.policy
        if not len(evaluated):
            return np.asarray(learner.legal / learner.legal.sum(axis=1, keepdims=True))
        return np.asarray(evaluated.argmax(axis=1)) if evaluated.max(axis=1).min() == 1 else evaluated.copy()
