"""Policy evaluation (Sutton and Barto, section 4.1)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from gym_dp.model.from_env import Source
from gym_dp.planning.improvement import evaluate, largest
from gym_dp.planning.options import Options, check_one_of, with_options_help
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution
from gym_dp.planning.value_iteration import sweep_until_finished

if TYPE_CHECKING:
    from typing_extensions import Unpack


@with_options_help
def evaluate_policy(
    source: Source,
    policy: Any,
    *,
    method: Literal["auto", "exact", "two-array", "in-place"] = "auto",
    **options: Unpack[Options],
) -> Solution:
    """The values of a policy: the solution of V(s) = Σₐ π(a | s) Σ p(s′, r | s, a) [r + γ V(s′)].

    `policy` is (S,) actions, (S, A) probabilities, a dict of labels or a `Solution`. `"exact"` solves the
    linear system. The other two apply the equation as an update, which is value iteration with no choice
    left to make. `"auto"` is `"exact"`, or `"two-array"` if `theta` or `max_sweeps` asks for sweeps.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> env = gym.make("DPGrid-v0")
    >>> evaluate_policy(env, dp.uniform_policy(env)).values[:4].round(6).tolist()
    [0.0, -14.0, -20.0, -22.0]
    """
    check_one_of("method", method, ("auto", "exact", "two-array", "in-place"))
    if policy is None:
        raise TypeError("evaluate_policy needs a policy; dp.uniform_policy gives the random one")
    if method == "auto":
        method = (
            "exact" if options.get("theta") is None and options.get("max_sweeps") is None else "two-array"
        )
    with Run(source, f"policy evaluation ({method})", options, policy=policy) as run:
        if method != "exact":
            sweep_until_finished(run, in_place=method == "in-place")
        elif run.unfinished():
            before = run.values.copy()
            for _ in range(2):  # The precision needed is known only once the size of the values is.
                evaluate(run.problem, run.problem.first_choice(), run.values, run.wanted_residual() / 4)
            run.check()
            run.step("evaluation", largest(run.values - before))
            if not run.converged:
                run.polish()
        return run.solution()
