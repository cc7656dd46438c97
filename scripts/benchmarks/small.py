"""The contests on classroom models, each solved many times over."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .contests import Bench, Result
from .families import Model
from .planning import configurations, peer
from .processes import Job
from .tasks import save_model

IDS = [
    *("DPGrid-v0", "RecyclingRobot-v0", "JacksCarRental-v0", "Gambler-v0", "Racetrack-v0", "RandomWalk-v0"),
    *("Forest-v0", "Inventory-v0", "DPBlackjack-v0", "FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"),
]
HIGHEST_GAMMA = 0.99
"""QuantEcon needs a discount."""
REPEATS = 200


def model_of(env_id: str) -> Model:
    import gymnasium as gym
    from scipy import sparse

    import gym_dp as dp

    mdp = dp.MDP.from_env(gym.make(env_id))
    rewards, rows, gamma, states, actions = mdp.replace(gamma=min(mdp.gamma, HIGHEST_GAMMA)).to_arrays(
        "quantecon"
    )
    R, entries = np.full((rows.shape[1], mdp.n_actions), -np.inf), rows.tocoo()
    R[states, actions] = rewards
    pairs = (states * mdp.n_actions + actions)[entries.row]
    return Model(sparse.csr_array((entries.data, (pairs, entries.col)), (R.size, len(R))), R, gamma)


def solve(bench: Bench, env_id: str) -> Result:
    model, path = model_of(env_id), bench.runner.folder / "small.pickle"
    save_model(path, *model)
    jobs = [job for job in configurations(bench, model) if job.task == "peers:quantecon"]
    if model.R.size * len(model.R) < 5_000_000:
        jobs += [
            peer(bench, f"QuantEcon, dense {name.upper()}", "quantecon", method=name, dense=True)
            for name in ("pi", "vi")
        ]
    peers = [replace(job, options=job.options | {"model": str(path)}) for job in jobs]
    repeating = replace(bench, runner=replace(bench.runner, repeats=REPEATS))
    work = f"`{env_id}`, γ = {model.gamma}"
    return repeating.race(work, model, Job("gym_dp", "ours:plan", {"model": str(path)}), peers.copy)


def many(bench: Bench, task: str, work: str) -> Result:
    options = {"count": bench.size(1000, least=10)}
    return bench.compare(
        work, Job("gym_dp", f"ours:{task}", options), [Job("QuantEcon, PI", f"peers:{task}", options)]
    )
