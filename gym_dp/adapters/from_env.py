"""Finding the model of an environment, or of whatever else a planner is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import Any, Protocol, TypeAlias

import gymnasium as gym

from gym_dp.adapters import toy_text
from gym_dp.adapters.advice import FROM_FUNCTION, ways_from_experience
from gym_dp.adapters.model_owner import model_owner, own_start, ready_model, stored_model, wrappers_around
from gym_dp.adapters.sampled_start import with_sampled_start
from gym_dp.adapters.verify import layers_to_test, untested_layers, verify
from gym_dp.adapters.wrappers import Env, discrete_range, layers, library_bases, library_name, own, path_to
from gym_dp.model.build.from_table import from_table
from gym_dp.model.errors import ModelError
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.table_view import TableView


class HasTable(Protocol):
    @property
    def P(self) -> Any: ...


Source: TypeAlias = Outline | gym.Env[Any, Any] | HasTable | Mapping[Any, Any] | Sequence[Any]
"""A model, an environment or other object that has one, or a P table."""


def is_environment(source: object) -> bool:
    """Whether this is a Gymnasium environment, or another object that has `P` or `step` in some layer."""
    if isinstance(source, gym.Env):
        return True
    if isinstance(source, Outline | gym.vector.VectorEnv | type):
        return False
    return any(hasattr(layer, "P") or callable(getattr(layer, "step", None)) for layer in layers(source))


def step_limit(env: object) -> int | None:
    """After how many steps an episode is truncated: None if never, or if this is no environment.

    >>> step_limit(gym.make("FrozenLake-v1"))
    100
    """
    if not is_environment(env):
        return None
    *wrappers, inner = layers(env)
    # An unwrapped environment's spec may name a limit that nothing enforces, so only the wrappers count.
    # TimeLimit shows its limit in public only through a spec, which an unregistered environment lacks.
    limits = [layer._max_episode_steps for layer in wrappers if "TimeLimit" in library_bases(type(layer))]
    if stored_model(inner) is not None:
        limits.append(getattr(inner, "max_steps", None))
    return min((int(limit) for limit in limits if limit is not None), default=None)


def as_mdp(source: Source) -> MDP:
    """The model behind a planner's first argument."""
    if isinstance(source, Outline):
        return source.known()
    if isinstance(source, ImplicitMDP):
        raise TypeError("only dp.rtdp takes an ImplicitMDP; dp.MDP.from_function enumerates one for the rest")
    if is_environment(source):
        return from_env(source)
    if isinstance(source, Mapping | list | tuple):
        return from_table(source)
    raise TypeError(f"expected an MDP, an environment or a P table, not {described(source)}")


def described(source: object) -> str:
    """What was passed in place of an environment, and the likely remedy."""
    name = type(source).__name__
    if isinstance(source, type):
        return f"the class {source.__name__}; pass an instance of it"
    if callable(source):
        return f"{name}; pass what it returns or, for a model for each period, a list of that"
    if isinstance(source, str | PathLike):
        return f"{name}; use gym.make for an id and dp.load for a file"
    return f"{name}; pass one environment from gym.make" if isinstance(source, gym.vector.VectorEnv) else name


def from_env(env: Env) -> MDP:
    """See `MDP.from_env`."""
    owner = required_owner(env)
    untested = layers_to_test(env, owner)
    mdp, start_is_stated = read_model(env, owner)
    if untested:
        verify(env, owner, untested, mdp, start_is_stated)
    return mdp


def claimed_model(env: Env) -> MDP:
    """The model that an environment gives for itself, true or not."""
    return read_model(env, required_owner(env))[0]


def required_owner(env: Env) -> Env:
    """The layer that holds the model."""
    if not is_environment(env):
        raise TypeError(f"expected a Gymnasium environment or an object with P, not {described(env)}")
    if (owner := model_owner(env)) is None:
        *_, inner = layers(env)
        table = (
            "Give it a table P, where P[state][action] lists (probability, next_state, reward, terminated)"
        )
        ways = filter(None, [table, FROM_FUNCTION, ways_from_experience(env)])
        raise ModelError(f"{type(inner).__name__} has no model. {'; or '.join(ways)}")
    return owner


def read_model(env: Env, owner: Env) -> tuple[MDP, bool]:
    """The model that `owner` holds, and whether the environment states its start."""
    ready = ready_model(owner)
    mdp = (_read_table(env, owner) if ready is None else ready).replace(gamma=stated_gamma(env))
    starts = map(own_start, [*wrappers_around(owner, env), owner])
    if (start := next((start for start in starts if start is not None), None)) is not None:
        return mdp if start is mdp.start else mdp.replace(start=start), True
    if ready is not None:
        return mdp, True
    outermost = next(iter(untested_layers(env, owner)), owner)
    return with_sampled_start(mdp, outermost, owner), False


def stated_gamma(env: Env) -> float | None:
    """The discount in an attribute `gamma`, if the environment has one.

    A wrapper's own `gamma` serves its own ends, unless that wrapper holds the model.
    """
    for layer in layers(env):
        gamma = own(layer, "gamma")
        is_discount = isinstance(gamma, Real) and not isinstance(gamma, bool) and 0 <= float(gamma) <= 1
        if is_discount and "NormalizeReward" not in library_bases(type(layer)):
            *_, inner = layers(env)
            # Gymnasium's other wrappers have no gamma but what the user assigns to the result of gym.make.
            if layer is inner or layer is model_owner(env) or library_name(type(layer)):
                return float(gamma)
    return None


def _read_table(env: Env, owner: Env) -> MDP:
    states, actions = (
        discrete_range(getattr(owner, f"{of}_space", None)) for of in ("observation", "action")
    )
    if any(numbers and numbers.start != 0 for numbers in (states, actions)):
        raise ModelError(
            f"{type(owner).__name__} does not number its states and actions from 0. Plan on "
            f"dp.MDP.from_P({path_to(owner, env)}.P, start=..., gamma=...), and act with "
            "solution.action_of(observation)"
        )
    table = owner.P
    names = Names("action", len(actions), toy_text.action_labels(owner)) if actions else None
    mdp = from_table(table, actions=names)
    if isinstance(table, TableView):
        return mdp
    if states and mdp.state_labels and set(mdp.state_labels) <= set(states):
        # The table leaves some states out, such as walls. The others must keep their numbers.
        return from_table({state: table.get(state, {}) for state in states}, actions=names)
    layout = toy_text.layout(owner, mdp)
    return mdp if layout is None else replace(mdp, layout=layout)
