"""Real-time dynamic programming (Sutton and Barto, section 8.7), with labels that prove convergence."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Backups, Candidate, Options, Solution, Steps, Task, drive
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.options import with_options_help
from gym_dp.engine.search.explicit import ExplicitSpace
from gym_dp.engine.search.implicit import ImplicitSpace
from gym_dp.engine.search.labelling import (
    Search,
    begin_trial,
    can_go_on,
    end_trial,
    is_lost,
    is_solved,
    update,
)
from gym_dp.engine.search.space import Space
from gym_dp.engine.steps import Update
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.rows import Rows
from gym_dp.model.sampling import sample_outcome
from gym_dp.model.values import Values
from gym_dp.numerics.draws import Draws, can_step, draw, no_draws, stocked
from gym_dp.numerics.jit import helper, kernel
from gym_dp.numerics.stack import push, top
from gym_dp.planning.strategies.in_turn import take_over

if TYPE_CHECKING:
    from typing_extensions import Unpack


@helper
def follow_trial(rows: Rows, gamma: float, search: Search, draws: Draws, theta: float, until: int) -> bool:
    """Back up the state, act greedily, and go on from where that leads. Returns False if it has to pause."""
    while not is_solved(search, top(search.path)):
        state = top(search.path)
        if not can_go_on(search, draws, state, until):
            return False
        change = update(rows, gamma, search, state)  # V(s) ← maxₐ Σ p(s′, r | s, a) [r + γ V(s′)]
        next_state = rows.successor[sample_outcome(rows, search.choice[state], draw(draws))]
        # Discounting is the same as ending with probability 1 - γ.
        if draw(draws) >= gamma or is_lost(search, state, change > theta):
            break
        push(search.path, next_state)
    return True


@kernel
def run_trials(
    rows: Rows, gamma: float, search: Search, draws: Draws, theta: float, until: int, most_trials: int
) -> None:
    """Run trials from the start states until all are solved, or the work or the trials reach their limit."""
    while search.trials[0] < most_trials and can_step(draws) and not search.wanted.size[0]:
        if not search.path.size[0] and not begin_trial(search, draws):
            return
        if not follow_trial(rows, gamma, search, draws, theta, until):
            return
        end_trial(rows, gamma, search, theta)


def search_by_trials(settings: Settings, space: Space) -> Steps:
    """Solve the start states to a threshold, try to prove the result, and go on with a lower threshold."""
    yield from space.start()
    theta = space.first_threshold if settings.theta is None else settings.theta
    random, draws = np.random.default_rng(settings.seed).spawn(1)[0], no_draws(per_step=3)
    milestone = 256  # Decisions wait for a milestone of work, so that they do not depend on who watches.
    while True:
        draws = stocked(draws, random, 4096)
        yield from _advance(settings, space, draws, theta, milestone)
        if not space.search.starts.size[0]:
            proof = space.prove(theta)
            yield Candidate(space.search.values, proof=proof, phase=space.phase_of_proof)
            if theta <= space.least_threshold():
                return
            theta = max(theta * min(max(settings.tol / proof.bound / 2, 1e-6), 0.1), space.least_threshold())
            space.unlabel()
        elif (work := int(space.search.work[0])) >= milestone:
            milestone, theta = work + min(work, 500_000), max(theta, space.least_threshold())
            if not space.is_getting_on():
                if isinstance(settings, Task):
                    yield from take_over(settings)
                return


def _advance(settings: Settings, space: Space, draws: Draws, theta: float, milestone: int) -> Steps:
    """One call of the kernel, which is one trial or one backup if somebody is watching those."""
    search, watched = space.search, settings.is_watched
    trials, work = int(search.trials[0]), int(search.work[0])
    before = search.values.copy() if watched else search.values
    most_trials = min(trials + 1 if watched else 2**62, settings.max_sweeps or 2**62)
    until = min(work + 1, milestone) if settings.shows_backups else milestone
    run_trials(space.rows, space.gamma, search, draws, theta, until, most_trials)

    change = 0.0
    if watched and (moved := search.values != before).any():
        change = float(np.abs(search.values[moved] - before[moved]).max())
    ended, state = int(search.trials[0]) - trials, space.latest_state()
    space.explore_what_is_wanted()
    if ended:
        yield Update(space.search.values, None, change, phase="trial", sweeps=ended, tally=space.tally())
    elif search.work[0] > work:
        yield Backups(space.search.values, None, change, state=state, tally=space.tally())


@with_options_help
def rtdp(source: Source | ImplicitMDP, *, heuristic: Values = None, **options: Unpack[Options]) -> Solution:
    """Run greedy trials from the start, backing up each state that they visit, from optimistic values.

    It stops once the states that the policy can reach are proven; `solution.covered` marks them, and the
    others keep their starting bound. `heuristic` must never be below the optimal value. `sweeps` and
    `max_sweeps` count trials.

    >>> import gymnasium as gym
    >>> solution = rtdp(gym.make("DPGrid-v0", map=["T.S....."]), heuristic=lambda column: -column)
    >>> solution.start_value, solution.backup_counts[4:].tolist()
    (-2.0, [0, 0, 0, 0])
    """
    space: Space
    if isinstance(source, ImplicitMDP):
        settings = Settings("RTDP", source, options, unused=("initial_values",))
        space = ImplicitSpace(settings, source, heuristic)
    else:
        space = ExplicitSpace(settings := Task("RTDP", source, options), heuristic)
    return space.completed(drive(settings, space.criterion, search_by_trials(settings, space)))
