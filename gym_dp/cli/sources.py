"""Opening what a command names: an environment's id or a file."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator

from gym_dp.adapters.from_env import as_mdp, step_limit
from gym_dp.cli.settings import split, value_of
from gym_dp.envs import TabularEnv
from gym_dp.formats.files import TABLE_SUFFIXES, check_suffix, load
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted, suggestion
from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.signatures import signature_of

_OPTIONS = (
    *("--planner", "--with", "--gamma", "--horizon", "--tol", "--start", "--normalize", "--json"),
    *("--out", "--save", "--episodes", "--every", "--view", "--steps", "--seed", "--seeds", "--jobs"),
    *("--like", "--seconds", "--checkpoints", "--test-episodes", "--criterion", "--temperature"),
    *("--minimize", "--limit", "--reach", "--avoid", "--then", "--final", "--discount-rate", "--rules"),
)


@dataclass
class Opened:
    name: str
    source: MDP | gym.Env[Any, Any]
    settings: dict[str, Any]
    saved: Any = None
    """The solution, if the file held one."""

    def editable(self) -> MDP | gym.Env[Any, Any]:
        """A map file as its environment, whose walls the viewer can paint."""
        from gym_dp.envs.grid import GridEnv

        mdp = self.source
        if not isinstance(mdp, MDP) or not isinstance(mdp.layout, GridLayout) or self.is_archive:
            return mdp
        if not isinstance(self.settings.get("start", ()), tuple | list):
            return mdp
        env = GridEnv(map=Path(self.name).expanduser(), **self.settings)
        return env if np.allclose(env.mdp.start, mdp.start, atol=0) else mdp

    @property
    def is_archive(self) -> bool:
        return self.name.lower().endswith(".npz")

    def check_target(self, target: Path | None, suffixes: tuple[str, ...]) -> None:
        """Refuse a file that cannot or must not be written, before any long work is done."""
        if target is None:
            return
        check_suffix(target, suffixes)
        if not (target := target.expanduser()).parent.is_dir():
            raise ValueError(f"cannot write {target}: there is no folder {target.parent}")
        source = Path(self.name).expanduser()
        if target.exists() and source.exists() and target.samefile(source):
            raise ValueError(f"{target} is the file that is being read; write to another")


def open_one(
    words: Iterable[str], start: str | None, normalize: bool, seed: int | None, gamma: float | None = None
) -> Opened:
    names, settings = split(words)
    if seed is not None and "layout" in settings:
        from gym_dp.envs.grid.mazes import RANDOM_LAYOUTS

        if str(settings["layout"]) in RANDOM_LAYOUTS:
            settings.setdefault("seed", seed)
    if len(names) > 1:
        raise ValueError(
            f"unexpected {quoted(names[1])}: give one id or file, and its arguments as name=value"
        )
    return open_all(names, settings, start, normalize, gamma)[0]


def open_all(
    names: list[str], settings: dict[str, Any], start: str | None, normalize: bool, gamma: float | None = None
) -> list[Opened]:
    """A table is read with the `gamma` that will be used, which settles any doubt about its own."""
    if not names:
        raise ValueError("name an environment or a file, such as DPGrid-v0; gym-dp list shows the ids")
    if normalize:
        settings = settings | {"normalize": True}
    opened = [_open(name, settings, gamma) for name in names]
    return opened if start is None else [_started(one, start) for one in opened]


def is_table(name: str) -> bool:
    """A name that ends in .txt may also be a map's."""
    return name.lower().endswith((*TABLE_SUFFIXES, ".txt"))


def _started(opened: Opened, text: str) -> Opened:
    mdp = as_mdp(opened.source)
    start = state_named(mdp, text)
    restarted = mdp.replace(start=start)
    built_here = isinstance(opened.source, MDP | TabularEnv) and not opened.is_archive
    if built_here and isinstance(mdp.layout, GridLayout) and isinstance(start, int):
        cell = divmod(start, mdp.layout.cells.shape[1])
        # The start is part of a map: it is drawn, and cliffs lead back to it. But it must replace nothing.
        if mdp.layout.cells[cell] in (Cell.FLOOR, Cell.START, Cell.WALL):
            return _open(opened.name, opened.settings | {"start": cell})
    if isinstance(opened.source, MDP):
        return replace(opened, source=restarted)
    return replace(opened, source=TabularEnv(restarted, max_steps=step_limit(opened.source)))


def _open(name: str, settings: dict[str, Any], gamma: float | None = None) -> Opened:
    if not Path(name).is_file() and not re.search(r"\.\w+$|\\|^\.*/", name):
        return Opened(name, _make(name, settings), settings)
    loaded = load(name, **{"gamma": gamma if is_table(name) else None, **settings})
    if isinstance(loaded, MDP):
        return Opened(name, loaded, settings)
    if loaded.implicit:
        raise ModelError(f"{name} holds only the explored part of an ImplicitMDP; read it with dp.load")
    return Opened(name, loaded.mdp.replace(gamma=loaded.gamma), settings, loaded)


def _make(env_id: str, settings: dict[str, Any]) -> gym.Env[Any, Any]:
    if ":" in env_id and "" not in sys.path:
        sys.path.append("")  # As with `python -m`, "module:Id" may name a module in this folder.
    try:
        env = gym.make(env_id, **settings)
    except gym.error.NameNotFound:
        hint = suggestion(env_id, list(gym.registry)) or "; gym-dp list shows the ids"
        raise ValueError(f"there is no environment or file called {quoted(env_id)}{hint}") from None
    except TypeError as error:
        if unknown := re.search(r"unexpected keyword argument '(\w+)'", str(error)):
            raise TypeError(_no_such_argument(env_id, unknown[1])) from None
        raise
    except (LookupError, AssertionError, AttributeError) as error:
        raise ValueError(f"{env_id} could not be made with {settings}: {error!r}") from None
    # Any text counts as true, so is_slippery=no would silently mean yes.
    for name, parameter in signature_of(type(env.unwrapped)).parameters.items():
        if isinstance(parameter.default, bool) and isinstance(settings.get(name), str):
            raise ValueError(f"{name} is {quoted(settings[name])}, but must be true or false")
    return env


def creator(env_id: str) -> Any:
    """The class or function that makes an environment."""
    entry_point = gym.spec(env_id.rpartition(":")[2]).entry_point
    return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point


def _no_such_argument(env_id: str, name: str) -> str:
    known = list(signature_of(creator(env_id)).parameters)
    if name == "normalize":
        return f"--normalize is for a transition table in a file, not for {env_id}"
    hint = suggestion(name, [*known, *(option for option in _OPTIONS if option != f"--{name}")])
    return f"{env_id} has no argument {quoted(name)}{hint or '; it takes ' + ', '.join(known)}"


def state_named(mdp: MDP, text: str) -> Any:
    """A state's label as it was typed, a number, a cell's row and column, or {state: probability}."""
    if text in (mdp.state_labels or ()):
        return text
    start = value_of(text)
    if not isinstance(start, list | tuple):
        return start
    if not isinstance(mdp.layout, GridLayout) or tuple(start) in (mdp.state_labels or ()):
        return tuple(start)
    height, width = mdp.layout.cells.shape
    if len(start) != 2 or start[0] not in range(height) or start[1] not in range(width):
        raise ModelError(f"start is {text}, but must be row,column on a grid of {height} by {width}")
    return int(start[0] * width + start[1])
