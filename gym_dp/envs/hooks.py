"""What the environments offer to `load` and `from_env`. A problem's module is imported on first use."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gym_dp.adapters.model_owner import register_model
from gym_dp.formats.files import check_options, register_reader
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP

TWO_MODELS = (
    "the maze changes, so no one model describes it; use the map that you mean, env.unwrapped.before or "
    "env.unwrapped.after, in place of env"
)


def _read_grid(path: Path, *, gamma: float | None = None, start: Any = None, **options: Any) -> MDP:
    from gym_dp.envs.grid import GridEnv

    check_options(GridEnv, path, options)
    if isinstance(start, tuple | list):
        return GridEnv(map=path, gamma=gamma, start=start, **options).mdp
    return GridEnv(map=path, gamma=gamma, **options).mdp.replace(start=start)


def _read_track(path: Path, **options: Any) -> MDP:
    from gym_dp.envs.racetrack import RacetrackEnv

    check_options(RacetrackEnv, path, options)
    return RacetrackEnv(track=path, **options).mdp


def _blackjack_model(env: Any) -> MDP:
    from gym_dp.envs.blackjack import blackjack

    return blackjack(bool(env.sab), bool(env.natural))


def _refuse_two_models(_: Any) -> MDP:
    raise ModelError(TWO_MODELS)


def register_hooks() -> None:
    for suffix in ".txt", ".grid", ".map":
        register_reader(suffix, _read_grid)
    register_reader(".racetrack", _read_track)
    register_model("gymnasium.envs.toy_text.blackjack.BlackjackEnv", _blackjack_model)
    register_model("gym_dp.envs.changing_maze.ChangingMazeEnv", _refuse_two_models)
