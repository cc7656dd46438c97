"""The environments. Importing this registers their ids; a problem's module is loaded when it is made."""

import gymnasium as gym

from gym_dp.envs.heuristics import min_min_heuristic
from gym_dp.envs.hooks import register_hooks
from gym_dp.envs.tabular import TabularEnv
from gym_dp.envs.vector import TabularVectorEnv

__all__ = ["IDS", "TabularEnv", "TabularVectorEnv", "min_min_heuristic"]

IDS: dict[str, str] = {}
"""Each registered id that has a model, with a one-line description."""


def _register(env_id: str, entry_point: str, description: str) -> None:
    IDS[env_id] = description
    # Any wrapper would hide `.P`, so the environments guard and truncate their own episodes.
    gym.register(
        env_id,
        f"gym_dp.envs.{entry_point}",
        vector_entry_point=f"gym_dp.envs.vector:{env_id}",
        order_enforce=False,
        disable_env_checker=True,
    )


_register("DPGrid-v0", "grid:GridEnv", "Gridworlds: the textbook's, random mazes, or any map")
_register("RecyclingRobot-v0", "robot:RecyclingRobotEnv", "A robot that searches, waits or recharges")
_register("JacksCarRental-v0", "car_rental:JacksCarRentalEnv", "Moving cars overnight between two sites")
_register("Gambler-v0", "gambler:GamblerEnv", "Betting on a coin until rich or ruined")
_register("Racetrack-v0", "racetrack:RacetrackEnv", "Driving to the finish in the fewest moves")
_register("RandomWalk-v0", "random_walk:RandomWalkEnv", "A chain with nothing to choose, for prediction")
_register("Forest-v0", "forest:ForestEnv", "When to cut a forest that may burn")
_register("Inventory-v0", "inventory:InventoryEnv", "How much stock a shop should order")
_register("DPBlackjack-v0", "blackjack:BlackjackEnv", "The exact model of Gymnasium's Blackjack-v1")
_register("MaximizationBias-v0", "maximization_bias:MaximizationBiasEnv", "A choice that only looks good")
_register("AccessControl-v0", "access_control:AccessControlEnv", "Which customers to give a server")
gym.register(
    "ChangingMaze-v0",
    "gym_dp.envs.changing_maze:ChangingMazeEnv",
    order_enforce=False,
    disable_env_checker=True,
)
register_hooks()
