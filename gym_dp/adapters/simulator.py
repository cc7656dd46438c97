"""A seeded copy of an environment, played in the same way whichever interface it has."""

from __future__ import annotations

import pickle
import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from gym_dp.adapters import toy_text
from gym_dp.adapters.copies import copy_of
from gym_dp.adapters.wrappers import Env, attributes, discrete_range, layers, library_bases, own
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.model.signatures import signature_of
from gym_dp.model.table_view import TableView

_GENERATORS = np.random.Generator | np.random.RandomState | random.Random


class Simulator:
    """`env` and `owner` are the copies. Use it inside `global_generators_seeded`."""

    def __init__(self, env: Env, owner: Env, mdp: MDP, seeds: np.random.Generator) -> None:
        memo: dict[int, Any] = {}
        self.env = copy_of(env, partial=True, memo=memo)
        self.owner = memo[id(owner)]
        self._mdp, self._seeds = mdp, _seeds_from(seeds)
        self._state_label = toy_text.state_label_reader(self.owner)
        table = own(owner, "P")
        self.shows_keys = table is not None and not isinstance(table, TableView)
        """Whether observations are the keys of P, and not the numbers that the model gave them."""
        self._takes_keys = self.shows_keys and not discrete_range(getattr(owner, "action_space", None))
        self._takes_seed = all(map(_takes_seed, layers(self.env)))
        # `reset(seed=)` reaches only `np_random`, and many environments draw from elsewhere.
        self._generators = _generators_in(self.env, memo.values())
        for generator, seed in zip(self._generators, _seeds_from(seeds.spawn(1)[0]), strict=False):
            _reseed(generator, seed)

    def reset(self, *, seeded: bool = True) -> Any:
        """The first observation. Each call has a seed, since `default_rng(None)` would not repeat."""
        result = self.env.reset(seed=next(self._seeds)) if seeded and self._takes_seed else self.env.reset()
        has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)
        return result[0] if has_info else result

    def state(self, observation: Any) -> int:
        """The number of the state that an observation stands for."""
        if self.shows_keys and self._mdp.state_labels and isinstance(observation, Integral):
            return self._mdp.state_names.number(int(observation))
        return state_of(self._mdp, self._state_label(observation))

    def action(self, number: int) -> Any:
        """What `step` takes for the action with this number."""
        return (
            self._mdp.action_names.label(number) if self._takes_keys else action_for_step(self._mdp, number)
        )

    def random_state(self) -> bytes:
        """It changes whenever the environment draws a random number."""
        held = [value for layer in layers(self.env) for value in attributes(layer).values()]
        generators = [*self._generators, *(value for value in held if isinstance(value, _GENERATORS))]
        return pickle.dumps((generators, random.getstate(), np.random.get_state(legacy=False)))  # noqa: NPY002


def step_result(result: tuple[Any, ...]) -> tuple[Any, float, bool, bool]:
    """(observation, reward, terminated, truncated), also from old Gym's (observation, reward, done, info)."""
    observation, reward, done, *rest = result
    if len(rest) > 1:
        return observation, float(reward), bool(done), bool(rest[0])
    truncated = any(isinstance(info, Mapping) and info.get("TimeLimit.truncated") for info in rest)
    return observation, float(reward), bool(done) and not truncated, truncated


@contextmanager
def global_generators_seeded(seeds: np.random.Generator) -> Iterator[None]:
    """Seed `random` and `np.random`, which an environment may draw from, and restore them afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    random.seed(int(seeds.integers(2**31)))
    np.random.seed(seeds.integers(2**31))  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _takes_seed(layer: Env) -> bool:
    if (reset := own(layer, "reset")) is None:
        return True
    parameters = signature_of(reset).parameters
    return "seed" in parameters or any(one.kind is one.VAR_KEYWORD for one in parameters.values())


def _generators_in(env: Env, parts: Iterable[Any]) -> list[Any]:
    """Those that are made on first use come first, so that having played does not change the order."""
    *_, inner = layers(env)
    parts = list(parts)
    spaces = {kind for kind in set(map(type, parts)) if "Space" in library_bases(kind)}
    holders = [inner, *(part for part in parts if type(part) in spaces)]
    found = [*(getattr(holder, "np_random", None) for holder in holders), *parts]
    return list({id(one): one for one in found if isinstance(one, _GENERATORS)}.values())


def _seeds_from(generator: np.random.Generator) -> Iterator[int]:
    while True:
        yield int(generator.random() * 2**31)


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)
