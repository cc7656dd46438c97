"""The contests on environments, learning and start-up."""

from __future__ import annotations

import numpy as np

from . import families
from .contests import Bench, Result, logged
from .processes import Job
from .reference import maze_residual
from .tasks import TOLERANCE


def frozen_lake(bench: Bench, task: str) -> Result:
    size, gamma = bench.size(100 * 100), 0.99
    model = families.lake(size, gamma, 0)
    options = {"size": size, "gamma": gamma}
    peer = Job("bettermdptools, vectorised VI", "peers:solve_lake", options, warm_up={"size": 16})
    peers = [peer] if task == "solve_lake" else []
    work = f"FrozenLake from its `.P`, {len(model.R):,} states, γ = {gamma}"
    return bench.race(work, model, Job("gym_dp", f"ours:{task}", options), peers.copy)


def against_gymnasium(bench: Bench, work: str, peer: str, task: str, **amounts: tuple[int, int]) -> Result:
    """Each amount is a pair: for gym_dp, and for the peer."""
    ours, theirs = (
        Job(
            label,
            f"environments:{task}",
            {"ours": not side} | {name: pair[side] for name, pair in amounts.items()},
        )
        for side, label in enumerate(("gym_dp", peer))
    )
    return bench.compare(work, ours, [theirs])


def step(bench: Bench) -> Result:
    steps = bench.size(50_000, least=5_000)
    work = "`env.step` on a slippery 8×8 grid"
    return against_gymnasium(bench, work, "FrozenLake8x8-v1", "step", steps=(steps, steps))


def step_vector(bench: Bench) -> Result:
    steps = bench.size(2_000), bench.size(40, least=5)
    return against_gymnasium(
        bench, "`gym.make_vec`, 1,024 copies", "SyncVectorEnv", "step_vector", steps=steps
    )


def make(bench: Bench) -> Result:
    size = bench.size(100 * 100)
    return against_gymnasium(
        bench, f"`gym.make` of {size:,} cells", "FrozenLake-v1", "make", size=(size, size)
    )


def q_learning(bench: Bench) -> Result:
    ours = Job("gym_dp", "ours:q_learning", {"episodes": bench.size(100_000, least=10_000)})
    peer = Job("bettermdptools", "peers:q_learning", {"episodes": bench.size(1_000)}, {"episodes": 10})
    return bench.compare("Q-learning on FrozenLake8x8-v1", ours, [peer])


def start_up(bench: Bench) -> Result:
    def running(label: str, code: str) -> Job:
        return Job(label, "commands:python", {"arguments": ["-c", code]})

    ours = running("gym_dp", "import gymnasium, gym_dp; gymnasium.make('DPGrid-v0')")
    peer = running("`import gymnasium` alone", "import gymnasium")
    return bench.compare("`import gym_dp` and `gym.make`", ours, [peer])


def command_line(bench: Bench, first: bool) -> Result:
    options = {"arguments": ["-m", "gym_dp", "solve", "DPGrid-v0"], "empty_cache": first}
    work = "`gym-dp solve DPGrid-v0`" + (", nothing compiled yet" if first else "")
    return bench.compare(work, Job("gym_dp", "commands:python", options))


def large_grid(bench: Bench, size: int) -> Result:
    size = bench.size(size)
    job = Job("gym_dp", "ours:build_and_solve_grid", {"size": size}, warm_up={"size": min(size, 10**6)})
    timing = bench.runner.run(job)
    free = families.maze_floor(size, seed=0)
    if timing.values is not None:
        residual = maze_residual(free, timing.values, slip=0.2)
        timing.check = f"residual {residual:.0e}, bound {timing.error_bound:.0e}"
        rounding = 8 * np.spacing(np.abs(timing.values).max())
        if not (residual <= 2 * timing.error_bound + rounding and timing.error_bound <= TOLERANCE):
            timing.failure = f"wrong or not proven: {timing.check}"
    return Result(f"`gym.make` and `solve`, {free.sum():,} free cells, γ = 1", logged(timing))
