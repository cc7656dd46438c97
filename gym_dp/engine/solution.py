"""What every planner and learner returns."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.batches import unstacked
from gym_dp.engine.bellman import ties
from gym_dp.engine.criteria.average.criterion import bias_of, relative_q_values
from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.greedy import padded_values, pair_values
from gym_dp.model.labels import for_output
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats, Integers, owners

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from gym_dp.analysis.rules import Rules

_SIGNED = ("values", "final_payments", "known_q_values", "pair_q_values", "stage_values")


@dataclass(eq=False, repr=False, kw_only=True)
class Solution:
    """Values and a policy, with a proven bound on their error. It is also an agent.

    >>> import gym_dp as dp
    >>> solution = dp.solve({"dry": {"water": [(1.0, "wet", 2.0, True)], "wait": [(1.0, "dry", 0.0, False)]}})
    >>> solution.action_of("dry"), solution.value_of("dry"), solution.error_bound <= 1e-6
    ('water', 2.0, True)
    """

    mdp: Outline
    """The model that the arrays refer to."""
    values: Floats
    """Costs, like every other value here, if `mdp.minimize`."""
    policy: NDArray[Any]
    """(S,) actions; or (S, A) probabilities, after evaluating such a policy."""
    method: str
    gamma: float
    error_bound: float
    """No covered state's value is further than this from the truth."""
    converged: bool
    """Whether the requested rule, `tol` or `theta`, was met."""
    tol: float = 1e-6
    covered: Flags
    """The states that `error_bound` speaks for: all of them, except after `rtdp`."""
    sweeps: int = 0
    improvements: int = 0
    backups: int = 0
    backup_counts: Integers
    seconds: float = 0.0
    history: list[Step] = field(default_factory=list)
    is_evaluation: bool = False
    """Whether the run sought the values of a given policy, and not the best policy."""
    handed_over: bool = False
    """Whether the method stalled, so that another had to finish the run."""
    sweep_name: str = "sweep"
    """What `sweeps` counts."""
    visits: Floats | None = None
    """`occupancy`, summed over the actions."""
    policies: NDArray[Any] | None = None
    """Under a horizon: row `k - 1` is the policy with `k` steps left, in the form of `policy`."""
    stage_values: Floats | None = None
    """Row `k` has the values with `k` steps left, where they could not be found again from `mdp`."""
    by_period: bool = False
    """Whether each step had a model of its own. `mdp` is the first."""
    criterion: str = "total"
    """Or "average", if `values` are long-run averages."""
    temperature: float | None = None
    limits: dict[str, float] | None = None
    measure_totals: dict[str, float] | None = None
    """With limits: what each limited measure comes to from the start."""
    shadow_prices: dict[str, float] | None = None
    """With limits: how much better the start's value gets for each unit by which a limit is raised."""
    final_payments: Floats | None = None
    """Under a horizon: what each state pays when the time is up, if any does."""
    known_q_values: Floats | None = None
    """A learner's (S, A) table."""
    pair_q_values: Floats | None = None
    """The Q-value of each legal pair where it does not follow from `values`, as under a horizon."""
    step_limit: int | None = None
    """After how many steps the environment truncates an episode. The values take no account of it."""
    implicit: bool = False
    """Whether `mdp` is only the explored part of an `ImplicitMDP`."""
    learning_curve: Floats | None = None
    """From a learner: the sum of the rewards that `step` paid in each episode, undiscounted."""
    episode_lengths: Integers | None = None
    """From a learner: the steps of each episode."""

    @cached_property
    def occupancy(self) -> Floats | None:
        """From `linear_program`: (S, A) expected discounted visits, from the start distribution."""
        if self.visits is None:
            return None
        table = self.mdp.empty_table(np.float64)
        table[np.arange(len(table)), self.policy] = self.visits
        return table

    @cached_property
    def relative_values(self) -> Floats | None:
        """For the average reward: the bias, or how much more than the average each state earns in all."""
        if self.criterion != "average":
            return None
        if self.known_q_values is not None:
            return self.mdp.signed(np.asarray(self.mdp.signed(self.known_q_values).max(axis=1)))
        return bias_of(self.mdp.known(), self.policy)

    @property
    def objective(self) -> dict[str, Any]:
        """The options that ask `solve` the question that this answers, or that its policy was judged by."""
        names = "gamma", "horizon", "criterion", "temperature", "limits"
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    @property
    def episodes(self) -> int:
        """How many episodes a learner finished; 0 for a planner."""
        return 0 if self.episode_lengths is None else len(self.episode_lengths)

    @property
    def steps(self) -> int:
        """How many steps those episodes had."""
        return 0 if self.episode_lengths is None else int(self.episode_lengths.sum())

    @property
    def states(self) -> tuple[Hashable, ...] | range:
        """The state that each entry of the arrays refers to."""
        return self.mdp.state_labels or range(len(self.values))

    @property
    def horizon(self) -> int | None:
        return None if self.policies is None else len(self.policies)

    @property
    def value_name(self) -> str:
        """What to call `values` in a table or a picture."""
        if self.criterion == "average":
            return "average cost" if self.mdp.minimize else "average"
        return "cost" if self.mdp.minimize else "value"

    @property
    def unadvised(self) -> Flags:
        """The states whose entry in the policy is arbitrary: they are hopeless, or a proof left them out."""
        left_out = ~self.covered & self.covered.any()
        return np.asarray((np.isneginf(self.mdp.signed(self.values)) & (not self.is_evaluation)) | left_out)

    @property
    def start_value(self) -> float:
        """The value of the start distribution."""
        starts = self.mdp.start > 0
        return float(self.mdp.start[starts] @ self.values[starts])

    @property
    def start_error(self) -> float:
        """How far off `start_value` may be. Where the start was sampled, that holds 999 times in 1000."""
        starts, samples = self.mdp.start > 0, self.mdp.start_samples
        finite = self.values[np.isfinite(self.values) & ~self.mdp.terminal]
        if not samples or not len(finite) or not np.isfinite(self.start_value):
            return self.error_bound
        # Maurer and Pontil's bound, whose second term allows for starts too rare to have been seen.
        variance = float(self.mdp.start[starts] @ (self.values[starts] - self.start_value) ** 2)
        surprise = np.log(4 / 1e-3) / max(samples - 1, 1)
        return float(self.error_bound + np.sqrt(2 * variance * surprise) + 7 / 3 * np.ptp(finite) * surprise)

    @cached_property
    def q_by_pair(self) -> Floats:
        """`q_values` for the legal pairs alone, in the order of `mdp.pair_action`."""
        if self.known_q_values is not None:
            return np.asarray(self.known_q_values[owners(self.mdp.first_pair), self.mdp.pair_action])
        if self.pair_q_values is not None:
            return self.pair_q_values
        mdp = self.mdp.known().replace(gamma=self.gamma)
        if self.relative_values is not None:
            slack = np.inf if self.is_evaluation else 2 * self.error_bound + 1e-14 * np.abs(self.values).max()
            return relative_q_values(mdp, self.values, self.relative_values, slack)
        return mdp.signed(pair_values(mdp, padded_values(mdp, self.values, "values")))

    @cached_property
    def q_values(self) -> Floats:
        """(S, A): the value of each action, `-inf` where it is illegal (`inf` among costs)."""
        if self.known_q_values is not None:
            return self.known_q_values
        table = self.mdp.by_state_and_action(self.q_by_pair, self.mdp.signed(-np.inf), 0.0)
        actionless = np.diff(self.mdp.first_pair) == 0
        table[actionless] = self.values[actionless, None]
        return table

    def tied_actions(self, state: int) -> list[int]:
        """The row of `greedy_actions` for the state with this number, as a list."""
        pairs = slice(*self.mdp.first_pair[state : state + 2].tolist())
        q_values = self.mdp.signed(self.q_by_pair[pairs])
        return list(
            self.mdp.pair_action[pairs][ties(q_values, q_values.max(initial=-np.inf), self.tol)].tolist()
        )

    @cached_property
    def greedy_actions(self) -> Flags:
        """(S, A): the legal actions within `tol`, or rounding, of the best."""
        q_values = self.mdp.signed(self.q_values)
        return np.asarray(ties(q_values, q_values.max(axis=1, keepdims=True), self.tol) & self.mdp.legal)

    def as_rewards(self) -> Solution:
        """The same for `mdp.as_rewards()`, so that larger is better."""
        if not self.mdp.minimize:
            return self
        given = {name: getattr(self, name) for name in _SIGNED}
        turned: Any = {name: self.mdp.signed(array) for name, array in given.items() if array is not None}
        return replace(
            self, mdp=self.mdp.as_rewards(), history=[step.turned() for step in self.history], **turned
        )

    def value_of(self, state: Hashable, *, steps_left: int | None = None) -> float:
        """The value of the state with this label; under a horizon, with all the steps left or so many."""
        values = self.values if steps_left is None else self.values_with(steps_left)
        return float(values[self.mdp.state_names.number(state)])

    def values_with(self, steps_left: int) -> Floats:
        """Under a horizon: the values with so many steps left. With none they are the final payments."""
        if self.horizon is None:
            raise ValueError("steps_left is for a solution with a horizon; these values hold at any time")
        if steps_left not in range(self.horizon + 1):
            raise ValueError(f"steps_left is {steps_left!r}, but must be from 0 to {self.horizon}")
        if self.stage_values is not None:
            return np.asarray(self.stage_values[int(steps_left)])
        if steps_left not in self._found_again:
            from gym_dp.analysis.explain import values_found_again

            self._found_again[steps_left] = values_found_again(self, int(steps_left))
        return self._found_again[steps_left]

    @cached_property
    def _found_again(self) -> dict[int, Floats]:
        return {self.horizon or 0: self.values}

    def action_of(self, state: Hashable, *, steps_left: int | None = None) -> Hashable:
        """The label of the action to take in the state with this label."""
        number = self.mdp.state_names.number(state)
        if self.implicit and self.mdp.terminal[number]:
            raise ValueError(
                f"the search found no action for state {self.mdp.state_names.show(number)}: it ends the "
                "episode, or the policy never leads there. dp.RTDPAgent plans from any state"
            )
        return self.mdp.action_names.label(self._choose(number, steps_left))

    def state_number(self, observation: Any) -> int:
        """The state that an observation stands for. A whole number is the state's number."""
        return state_of(self.mdp, observation)

    def act(self, observation: Any, *, steps_left: int | None = None) -> Any:
        """The action to pass to `env.step`. An implicit model has no numbers, so there it is `action_of`."""
        if self.implicit:
            return self.action_of(observation)
        return action_for_step(self.mdp, self._choose(self.state_number(observation), steps_left))

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[NDArray[Any], None]:
        """`act` as Stable-Baselines3 spells it, for one observation or a batch of them.

        A stochastic policy gives its likeliest action, unless `deterministic` is false.
        """
        batch = unstacked(self.mdp, observation)
        agent = self
        if deterministic and self.policy.ndim == 2:
            agent = replace(self, policy=self.policy.argmax(axis=1))
        return np.array(agent.act(observation) if batch is None else list(map(agent.act, batch))), None

    def seed(self, seed: int | None) -> None:
        """Restart the random numbers with which a stochastic policy acts."""
        self._generator = np.random.default_rng(seed).spawn(1)[0]

    @cached_property
    def _generator(self) -> np.random.Generator:
        # A stream apart from that of `env.reset(seed=0)`, which would tie the actions to the outcomes.
        return np.random.default_rng(0).spawn(1)[0]

    def _choose(self, state: int, steps_left: int | None) -> int:
        policy = self.policy
        if self.policies is not None:
            if steps_left is None or not 1 <= steps_left <= len(self.policies):
                raise ValueError(
                    f"this policy depends on the time: pass steps_left= from 1 to {len(self.policies)}"
                    + ("" if steps_left is None else f", not {steps_left}")
                )
            policy = self.policies[steps_left - 1]
        if policy.ndim == 2:
            return int(self._generator.choice(policy.shape[1], p=policy[state]))
        return int(policy[state])

    def explain(self, state: Hashable) -> str:
        """The backup of the state with this label, written out with its numbers."""
        from gym_dp.analysis.explain import explain

        return explain(self, state)

    def rules(self) -> Rules:
        """The policy as a few rules, such as "stock 0 to 3: order 11". They are exact."""
        from gym_dp.analysis.rules import rules

        return rules(self)

    def to_frame(self, *, runner_up: bool = False) -> pd.DataFrame:
        """One labelled row per state: its action and its value; with `runner_up`, the next best too."""
        from gym_dp.formats import to_frame

        return to_frame(self, runner_up=runner_up)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.npz` that `dp.load` reads back whole, or a `.csv` or `.html` policy table."""
        from gym_dp.formats import save

        save(self, path)

    def plot(self, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw the values and the policy with Matplotlib."""
        from gym_dp.view import plot_solution

        return plot_solution(self, ax, **options)

    def __str__(self) -> str:
        from gym_dp.engine.text import describe

        return describe(self)

    def __repr__(self) -> str:
        start = f"start {self.value_name} {self.start_value:.6g} ± {self.start_error:.2g}"
        return for_output(f"<Solution by {self.method}: {start}>")

    def _repr_html_(self) -> str:
        from gym_dp.view import to_html

        return to_html(self)
