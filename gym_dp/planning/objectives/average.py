"""Planning for the long-run average reward (Puterman, chapters 8 and 9)."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import chain
from typing import Any

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine import Candidate, Evaluation, Improvement, Solution, Start, Steps, Sweep, drive
from gym_dp.engine.bellman import largest
from gym_dp.engine.criteria.advantages import advantages, best_of
from gym_dp.engine.criteria.average.bias import gain_and_bias
from gym_dp.engine.criteria.average.criterion import AverageReward
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.greedy import padded_values
from gym_dp.engine.improvement import fingerprint
from gym_dp.engine.options import refuse_beside
from gym_dp.engine.steps import GivenPolicy, Method, Proof
from gym_dp.engine.sweeps import back_up_choice
from gym_dp.model.agents import Agent
from gym_dp.model.policies import pair_weights, read_policy
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.linear import is_small
from gym_dp.planning.objectives.periods import refuse_time_limit
from gym_dp.planning.objectives.programs import BY_PIVOTS, balance, solved, unit_of, uses_highs

AVERAGE = 'criterion="average"'
MOST_POLICY_SWEEPS = 60
ROUGHNESS = 0.02


class AverageTask(Settings):
    """`relative` are the relative values, `gains` the averages and `choice` the policy, as they stand."""

    def __init__(
        self, method: str, source: Source, options: Any, policy: Agent = None, unused: Collection[str] = ()
    ) -> None:
        super().__init__(method, source, options, unused, objectives=["criterion"])
        if self.options.get("gamma", 1) != 1:
            raise ValueError(f"{AVERAGE} does not discount; leave out gamma")
        self.mdp = as_mdp(source).replace(gamma=1.0)
        self.criterion = AverageReward(self.mdp, self.workers, None if policy is None else self.read(policy))
        self.problem = self.criterion.problem
        self.gains, self.choice = self.problem.zero_values(), self.problem.first_choice()
        self.relative = self.problem.zero_values()
        if "initial_values" in self.options:
            given = padded_values(self.mdp, self.options["initial_values"], "initial_values")
            self.relative = np.nan_to_num(given, neginf=0.0) * (self.mdp.event_rate or 1.0)

    def read(self, policy: Agent) -> GivenPolicy:
        table = read_policy(self.mdp, policy, self.source)
        return GivenPolicy(pair_weights(self.mdp, table), table)

    def level(self, relative: Floats) -> None:
        """h ← h - h(s₀), which keeps the numbers small. Where episodes end, the end is that state."""
        if len(states := self.problem.states) and not self.problem.can_end:
            relative[states] -= relative[states[0]]

    def run(self, steps: Steps) -> Solution:
        solution = drive(self, self.criterion, steps)
        solution.criterion, solution.step_limit = "average", None
        return solution


def iterate_relative_values(task: AverageTask) -> Steps:
    """Th - h tends to the gain. Going only half way to Th makes that so in periodic models too."""
    criterion, relative, gains, choice = task.criterion, task.relative, task.gains, task.choice
    yield Start(gains, relative=relative)
    while True:
        before = gains.copy()
        criterion.sweep(relative, gains, choice)
        if (change := largest(gains - before)) <= (task.theta or task.tol):
            # The averages may stand still for long, while some state could yet move to a better one.
            change = max(change, float(criterion.drift(gains).max(initial=0.0)))
        yield Sweep(gains, choice, change, states=task.problem.states, relative=relative)
        relative += gains / 2
        task.level(relative)


def iterate_policies(task: AverageTask, policy: GivenPolicy | Indices) -> Steps:
    """Howard's algorithm for any number of chains: improve the gain if that is possible, or else the bias."""
    problem, tried = task.problem, set()
    yield Start(task.gains, policy)
    while True:
        weights = policy.weights if isinstance(policy, GivenPolicy) else problem.taken(policy)
        gains, bias = gain_and_bias(problem.following(weights))
        yield Evaluation(gains, policy, largest(gains - task.gains), states=problem.states, relative=bias)
        task.gains = gains

        choice = _best(task, weights.astype(np.float64), task.choice, 0.0)
        drift, noise = task.criterion.drift(gains), 1e-11 * problem.largest_reward
        improved = _best(task, drift, choice, noise)
        if np.array_equal(improved, choice):
            merit = np.where(drift >= -noise, advantages(problem, bias)[0], -np.inf)
            improved = _best(task, merit, choice, noise + 1e-14 * largest(bias))
        if (
            np.array_equal(problem.taken(improved), weights * problem.permitted)
            or fingerprint(improved) in tried
        ):
            yield Candidate(gains, improved, proof=task.criterion.proof_of(gains, improved, task.tol))
            return
        tried.add(fingerprint(policy := improved))
        yield Improvement(gains, policy, relative=bias)


def _best(task: AverageTask, merit: Floats, keep: Indices, margin: float) -> Indices:
    """The first pair with the most merit in each state, unless the present one is within the margin."""
    problem, choice = task.problem, keep.copy()
    best = best_of(problem, merit)
    pairs = np.flatnonzero(problem.permitted & (merit == best[problem.pair_state]))[::-1]
    pairs = pairs[merit[pairs] > merit[keep[problem.pair_state[pairs]]] + margin]
    choice[problem.pair_state[pairs]] = pairs
    return choice


def solve_program(task: AverageTask) -> Steps:
    """Minimise Σ g(s), with g + h ≥ r + Ph and g ≥ Pg. One g for all is far quicker, so it goes first."""
    from scipy.sparse import block_array

    yield Start(task.gains)
    if not (size := len(states := task.problem.states)):
        return
    pairs, own, moves = balance(task.problem)
    reward = task.problem.rows.reward[pairs]
    unit, ones = unit_of(reward), np.ones((len(pairs), 1))
    one_gain, several = [[-ones, moves - own]], [[-own, moves - own], [moves - own, None]]
    for blocks in [several] if task.problem.can_end else [one_gain, several]:
        matrix = block_array(blocks)
        most = np.append(-reward / unit, np.zeros(matrix.shape[0] - len(pairs)))
        costs = np.repeat([1.0, 0.0], [matrix.shape[1] - size, size])
        if (result := solved(costs, A_ub=matrix, b_ub=most, bounds=(None, None))).success:
            task.gains[states], task.relative[states] = np.split(result.x * unit, [-size])
        yield Candidate(task.gains, change=largest(task.gains), phase="solution", relative=task.relative)


def fastest(task: AverageTask) -> Steps:
    """Sweeps for as long as the model mixes fast, and then linear systems."""
    yield Start(task.gains, relative=task.relative)
    if task.max_sweeps is not None or not is_small(len(task.problem.states)):
        yield Method("relative modified policy iteration")
        yield from _modified_policy_iteration(task)
    yield Method("policy iteration with a vanishing discount")
    found = task.criterion.solve(task.relative, task.choice, min(task.tol, task.theta or np.inf) / 2)
    work: Any = {"sweeps": found.rounds, "states": task.problem.states, "times": found.rounds}
    proof, change = Proof(found.bound, 0.0, found.choice), largest(found.gains - task.gains)
    yield Candidate(found.gains, found.choice, change, phase="evaluation", proof=proof, **work)


def _modified_policy_iteration(task: AverageTask) -> Steps:
    problem, criterion, states = task.problem, task.criterion, task.problem.states
    gains, choice, spare, unsettled, sweeps = task.gains, task.choice, problem.zero_values(), 0, 0
    while unsettled < 3:
        low, high = criterion.sweep(task.relative, gains, choice)
        task.relative += gains
        gains[states] = 0.0 if problem.can_end else (low + high) / 2
        proof = criterion.within(gains, low, high, choice)
        yield Improvement(gains, choice, high - low, sweeps=1, states=states, proof=proof)
        if task.accepts(proof):
            yield Candidate(gains, choice, proof=proof)

        target, done = max(task.tol / 4, ROUGHNESS * (high - low)), 0
        most = min(MOST_POLICY_SWEEPS, (task.max_sweeps or 2**62) - sweeps - 1)
        while done < most:
            low, high = back_up_choice(problem, states, task.relative, spare, choice, task.workers)
            task.relative, spare, done = spare, task.relative, done + 1
            if (max(high, -low) if problem.can_end else high - low) <= target:
                break
        task.level(task.relative)
        sweeps += 1 + done
        unsettled += done == most or target == task.tol / 4 or sweeps > 40 * MOST_POLICY_SWEEPS
        yield Evaluation(gains, choice, high - low, sweeps=done, states=states, times=done, proof=proof)


def solve(source: Source, *, horizon: int | None = None, **options: Any) -> Solution:
    refuse_time_limit(AVERAGE, source, horizon)
    task = AverageTask("solve", source, options)
    return task.run(fastest(task))


def value_iteration(source: Source, *, method: str = "two-array", **options: Any) -> Solution:
    refuse_beside(AVERAGE, method=None if method == "two-array" else method)
    task = AverageTask("relative value iteration", source, options)
    return task.run(iterate_relative_values(task))


def policy_iteration(
    source: Source, *, policy: Agent = None, eval_sweeps: None = None, **options: Any
) -> Solution:
    refuse_beside(AVERAGE, eval_sweeps=eval_sweeps)
    task = AverageTask("policy iteration", source, options, unused=["theta"])
    task.criterion.sweep(task.relative, task.problem.zero_values(), task.choice)
    return task.run(iterate_policies(task, task.choice.copy() if policy is None else task.read(policy)))


def linear_program(source: Source, *, method: str = "auto", **options: Any) -> Solution:
    task = AverageTask("linear program", source, options, unused=["theta", "max_sweeps", "initial_values"])
    if uses_highs(task.problem, method):
        return task.run(solve_program(task))
    return task.run(chain([Method(BY_PIVOTS)], iterate_policies(task, task.choice)))


def evaluate_policy(source: Source, policy: Agent, *, method: str = "auto", **options: Any) -> Solution:
    refuse_beside(AVERAGE, method=None if method in ("auto", "exact", "two-array") else method)
    if policy is None:
        raise TypeError("evaluate_policy needs a policy; dp.uniform_policy gives the random one")
    by_sweeps = options.get("theta") is not None or options.get("max_sweeps") is not None
    method = method if method != "auto" else "two-array" if by_sweeps else "exact"
    task = AverageTask(f"policy evaluation ({method})", source, options, policy)
    steps = fastest(task) if method == "exact" else iterate_relative_values(task)
    return task.run(step for step in steps if not isinstance(step, Method))


VERSIONS: dict[str, Callable[..., Solution]] = {
    version.__name__: version
    for version in (solve, value_iteration, policy_iteration, linear_program, evaluate_policy)
}
