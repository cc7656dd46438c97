"""Many copies of an environment, stepped by one compiled loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy as shallow_copy
from typing import Any, NamedTuple, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gym_dp.adapters.from_env import Source
from gym_dp.envs.tabular import TabularEnv, chosen_start
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import state_of
from gym_dp.model.sampling import Sampler, sample_start, sample_step, sampler_of
from gym_dp.numerics.arrays import Flags, Floats, Indices, Integers
from gym_dp.numerics.jit import helper, kernel

Info: TypeAlias = dict[str, Any]

DRAWS_PER_COPY = 1000
MOST_DRAWS = 2**23
NO_LIMIT = 2**62
_ONE_MODEL = 'all copies share one model; gym.make_vec(..., vectorization_mode="sync") gives each its own'


class Copies(NamedTuple):
    state: Integers
    steps: Integers
    limit: Integers
    ended: Flags
    draws: Floats
    """(copies, block): the next random numbers of each copy's own generator."""
    used: Integers


@helper
def _draw(copies: Copies, copy: int) -> float:
    copies.used[copy] += 1
    return float(copies.draws[copy, copies.used[copy] - 1])


@helper
def _restart(model: Sampler, copies: Copies, copy: int) -> None:
    copies.state[copy] = sample_start(model.starts, _draw(copies, copy))
    copies.steps[copy], copies.ended[copy] = 0, False


@kernel
def _reset(model: Sampler, copies: Copies, chosen: Flags) -> None:
    for copy in range(len(chosen)):
        if chosen[copy]:
            _restart(model, copies, copy)


@kernel
def _step(model: Sampler, copies: Copies, actions: Integers, rewards: Floats, terminated: Flags) -> None:
    for copy in range(len(actions)):
        if copies.ended[copy]:
            _restart(model, copies, copy)
            continue
        outcome = sample_step(model, int(copies.state[copy]), int(actions[copy]), _draw(copies, copy))
        copies.state[copy], rewards[copy], terminated[copy] = outcome
        copies.steps[copy] += 1
        copies.ended[copy] = terminated[copy] or copies.steps[copy] >= copies.limit[copy]


@kernel
def _clear_illegal(
    first_pair: Indices, pair_action: Indices, states: Integers, masks: NDArray[np.int8]
) -> None:
    for copy in range(len(states)):
        first, end = first_pair[states[copy]], first_pair[states[copy] + 1]
        if 0 < end - first < masks.shape[1]:
            masks[copy, :] = 0
            for pair in range(first, end):
                masks[copy, pair_action[pair]] = 1


class TabularVectorEnv(gym.vector.VectorEnv[Any, Any, Any]):
    """`num_envs` copies of `TabularEnv(source, **options)`; `gym.make_vec` builds one for any of our ids.

    With the same seeds and actions it gives the same episodes as Gymnasium's `SyncVectorEnv`, in each
    `autoreset_mode`. `max_episode_steps` is as in `gym.make`.

    >>> envs = TabularVectorEnv({0: {0: [(1.0, 1, 5.0, True)]}, 1: {}}, num_envs=3)
    >>> envs.reset(seed=0)[0].tolist(), envs.step([0, 0, 0])[1].tolist()
    ([0, 0, 0], [5.0, 5.0, 5.0])
    """

    def __init__(
        self,
        source: Source,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if isinstance(source, TabularEnv):
            limit = "auto" if source.has_default_limit else source.max_steps
            options = {"max_steps": limit, "render_mode": source.render_mode} | options
        self._env = TabularEnv(source, **options)
        self.mdp, self.render_mode = self._env.mdp, self._env.render_mode
        self.num_envs = checked_count("num_envs", num_envs)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self._env.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = self._env.observation_space
        self.single_action_space = self._env.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        # Unlike the environment's own limit, Gymnasium's TimeLimit also truncates a step that terminates.
        self._time_limit = NO_LIMIT
        if max_episode_steps is not None:
            self._env.replace_default_limit(max_episode_steps)
            self._time_limit = NO_LIMIT if max_episode_steps == -1 else int(max_episode_steps)

        count, block = self.num_envs, min(DRAWS_PER_COPY, max(8, MOST_DRAWS // self.num_envs))
        state, steps, used = np.zeros(count, np.int64), np.zeros(count, np.int64), np.full(count, block)
        self._copies = Copies(
            state,
            steps,
            np.full(count, self._limit_of(self._env)),
            np.zeros(count, bool),
            np.zeros((count, block)),
            used,
        )
        self._generators: dict[int, np.random.Generator] = {}
        self._seeds: dict[int, int | None] = {}
        self._draws_left, self._started = 0, False
        self._singles: dict[int, TabularEnv] = {}
        self._last_actions: Integers = np.zeros(count, np.int64)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Integers, Info]:
        """Copy `i` gets the seed `seed + i`, or `seed[i]`. The options are "reset_mask" and "state"."""
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise ValueError(f"reset_mask must hold {self.num_envs} booleans, not {chosen!r:.80}")
        if not self._started and not chosen.all():
            raise gym.error.ResetNeeded("reset every copy once before resetting some")
        start = chosen_start(self.mdp, options)
        self._seed(seed, chosen)
        self._restart(chosen)
        self._started = True
        if start is not None:
            self._copies.state[chosen] = start
        return self._copies.state.copy(), self._info(chosen)

    def step(self, actions: Any) -> tuple[Integers, Floats, Flags, Flags, Info]:
        copies = self._copies
        if not self._started:
            raise gym.error.ResetNeeded("call envs.reset() before envs.step()")
        if self.autoreset_mode is AutoresetMode.DISABLED and copies.ended.any():
            raise gym.error.ResetNeeded(f"copy {copies.ended.argmax()} has ended, and autoreset is disabled")
        self._last_actions = self._checked(actions)
        rewards, terminated = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        self._reserve_draw()
        _step(sampler_of(self.mdp), copies, self._last_actions, rewards, terminated)
        truncated = copies.ended & ~terminated
        if self._time_limit != NO_LIMIT:
            truncated |= copies.steps >= self._time_limit
        final: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and copies.ended.any():
            ended = copies.ended.copy()
            final = {"final_obs": np.where(ended, copies.state, np.array(None)), "_final_obs": ended}
            final |= {"final_info": self._info(ended.copy()), "_final_info": ended.copy()}
            self._restart(ended)
        return copies.state.copy(), rewards, terminated, truncated, self._info() | final

    def render(self) -> tuple[Any, ...] | None:
        """One frame for each copy. In "human" mode the window shows the first."""
        if self.render_mode is None:
            return None
        shown = range(1 if self.render_mode == "human" else self.num_envs)
        return tuple(self._synchronised(self._env, copy).render() for copy in shown)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each copy, or read an attribute that is no method."""
        results = []
        for copy in range(self.num_envs):
            with self._single(copy) as env:
                found = env.get_wrapper_attr(name)
                results.append(found(*args, **kwargs) if callable(found) else found)
        return tuple(results)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute of each copy."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each copy: from a list or tuple of values, or else all to one value."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"there are {len(values)} values for {self.num_envs} copies")
        if name == "mdp":
            if any(value is not values[0] for value in values):
                raise ValueError(_ONE_MODEL)
            self._replace_model(values[0])
        for copy, value in enumerate(values):
            with self._single(copy) as env:
                setattr(env, name, value)

    def _replace_model(self, mdp: MDP) -> None:
        if (mdp.n_states, mdp.n_actions) != (self.mdp.n_states, self.mdp.n_actions):
            raise ValueError(
                f"{mdp!r} does not fit the spaces of {self.mdp!r}; make a new vector environment"
            )
        self.mdp = self._env.mdp = mdp

    @contextmanager
    def _single(self, copy: int) -> Iterator[TabularEnv]:
        """One copy as an environment of its own. What is done to it in this block is done to that copy."""
        if copy not in self._singles:
            self._singles[copy] = shallow_copy(self._env)
        env, copies = self._synchronised(self._singles[copy], copy), self._copies
        if copy in self._generators:
            env._np_random, env._np_random_seed = self._generators[copy], self._seeds[copy]
        yield env
        if env.mdp is not self.mdp:
            env.mdp = self.mdp
            raise ValueError(_ONE_MODEL)
        copies.steps[copy], copies.limit[copy] = env._steps, self._limit_of(env)
        if env.s is not None:
            copies.state[copy], self._last_actions[copy] = state_of(self.mdp, env.s), env.last_action or 0
        if env._np_random is not None and env._np_random is not self._generators.get(copy):
            self._use_generator(copy, env._np_random, env._np_random_seed)

    def _synchronised(self, env: TabularEnv, copy: int) -> TabularEnv:
        """A single environment, put where this copy is."""
        env.s = int(self._copies.state[copy]) if self._started else None
        env._steps = int(self._copies.steps[copy])
        env.last_action = int(self._last_actions[copy]) if env._steps else None
        return env

    def _limit_of(self, env: TabularEnv) -> int:
        return min(env.max_steps or NO_LIMIT, self._time_limit)

    def close_extras(self, **_: Any) -> None:
        for env in self._env, *self._singles.values():
            env.close()

    def _checked(self, actions: Any) -> Integers:
        array = np.asarray(actions)
        if array.shape != (self.num_envs,) or array.dtype.kind not in "iu":
            raise ValueError(
                f"actions must be {self.num_envs} whole numbers, not shape {array.shape} of {array.dtype}"
            )
        numbers = array.astype(np.int64)
        if (wrong := numbers.view(np.uint64) >= self.mdp.n_actions).any():  # Negative ones wrap around.
            copy = wrong.argmax()
            raise ValueError(
                f"copy {copy}: there is no action {array[copy]}: they are 0 to {self.mdp.n_actions - 1}"
            )
        return numbers

    def _info(self, chosen: Flags | None = None) -> Info:
        masks = np.ones((self.num_envs, self.mdp.n_actions), np.int8)
        _clear_illegal(self.mdp.rows.first_pair, self.mdp.pair_action, self._copies.state, masks)
        if chosen is None:
            return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}
        return {"action_mask": masks * chosen[:, None], "_action_mask": chosen}

    def _restart(self, chosen: Flags) -> None:
        self._reserve_draw()
        _reset(sampler_of(self.mdp), self._copies, chosen)

    def _seed(self, seed: int | Sequence[int | None] | None, chosen: Flags) -> None:
        seeds: Sequence[int | None]
        if seed is None:
            seeds = [None] * self.num_envs
        elif isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(seed, seed + self.num_envs)
        elif len(seeds := seed) != self.num_envs:
            raise ValueError(f"there are {len(seeds)} seeds for {self.num_envs} copies")
        for copy in np.flatnonzero(chosen).tolist():
            if seeds[copy] is not None or copy not in self._generators:
                given = seeds[copy]
                self._use_generator(copy, *seeding.np_random(None if given is None else int(given)))

    def _use_generator(self, copy: int, generator: np.random.Generator, seed: int | None) -> None:
        self._generators[copy], self._seeds[copy] = generator, seed
        self._copies.used[copy], self._draws_left = self._copies.draws.shape[1], 0

    def _reserve_draw(self) -> None:
        """Make sure that every copy has a random number left."""
        if self._draws_left == 0:
            draws, used = self._copies.draws, self._copies.used
            block = self._draws_left = draws.shape[1]
            for copy, kept in enumerate((block - used).tolist()):
                if kept:
                    draws[copy, :kept] = draws[copy, -kept:]
                self._generators[copy].random(out=draws[copy, kept:])
            used[:] = 0
        self._draws_left -= 1


def __getattr__(env_id: str) -> Callable[..., TabularVectorEnv]:
    """The vector entry point "gym_dp.envs.vector:<id>", since Gymnasium does not pass the id to one."""
    if env_id not in gym.registry:
        raise AttributeError(f"module {__name__!r} has no attribute {env_id!r}")
    entry_point: Any = gym.registry[env_id].entry_point
    make: Any = load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point

    def make_vector(num_envs: int, **arguments: Any) -> TabularVectorEnv:
        own = {
            name: arguments.pop(name) for name in ("autoreset_mode", "max_episode_steps") if name in arguments
        }
        return TabularVectorEnv(make(**arguments), num_envs, **own)

    return make_vector
