"""Plan for CartPole and MountainCar on estimated models, and play the plans on the raw environments."""

import sys
from typing import Any

import gymnasium as gym
import numpy as np

import gym_dp as dp

STEPS, EPISODES = 500_000, 100
TASKS: dict[str, tuple[int, dict[str, Any]]] = {
    "CartPole-v1": (475, {"bins": (1, 1, 6, 12), "low": (0, 0, -0.21, -3.5), "high": (0, 0, 0.21, 3.5)}),
    "MountainCar-v0": (-120, {"bins": 80}),
}


def main(seeds: list[int]) -> int:
    missed = 0
    for env_id, (target, bins) in TASKS.items():
        for seed in seeds:
            binned = dp.Discretize(gym.make(env_id), **bins)
            plan = dp.solve(dp.estimate_model(binned, steps=STEPS, gamma=0.99, seed=seed))
            raw = gym.make(env_id)
            score = np.mean([dp.rollout(raw, plan, seed=episode).total_reward for episode in range(EPISODES)])
            print(f"{env_id}, seed {seed}: {score:.1f} (target {target})", flush=True)
            missed += int(score < target)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main([int(seed) for seed in sys.argv[1:]] or [0, 1, 2]))
