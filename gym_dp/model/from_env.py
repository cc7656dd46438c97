"""Finding the model of an environment, or of whatever else a planner is given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium as gym

from gym_dp.model import toy_text
from gym_dp.model.doubts import demand_evidence, doubted_layers
from gym_dp.model.errors import ModelError
from gym_dp.model.from_table import from_table
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import state_of
from gym_dp.model.start import Start
from gym_dp.model.wrappers import Env, layers, private_copy

Source: TypeAlias = MDP | gym.Env[Any, Any] | Mapping[Any, Any] | Sequence[Any]
"""A model, an environment that has one, or a P table."""

RESETS_TO_FIND_THE_START = 2_000
FEWEST_SIGHTINGS_OF_A_START = 10

_MODELS: dict[str, Callable[[Any], MDP]] = {}


def register_model(class_path: str, build: Callable[[Any], MDP]) -> None:
    """Give a model to a class of environments that has no `P`. `build` gets the unwrapped environment.

    The class is named as "package.module.Class", so that registering imports nothing. Where observations
    are not numbers, they are the model's state labels.
    """
    _MODELS[class_path] = build


def step_limit(env: object) -> int | None:
    """After how many steps an episode is truncated: None if never, or if this is no environment.

    >>> step_limit(gym.make("FrozenLake-v1"))
    100
    """
    if not isinstance(env, gym.Env):
        return None
    *wrappers, inner = layers(env)
    # An unwrapped environment's spec may name a limit that nothing enforces, so only the wrappers count.
    limits: list[Any] = [
        layer._max_episode_steps for layer in wrappers if isinstance(layer, gym.wrappers.TimeLimit)
    ]
    if isinstance(getattr(inner, "mdp", None), MDP):
        limits.append(getattr(inner, "max_steps", None))
    return min((int(limit) for limit in limits if limit is not None), default=None)


def as_mdp(source: Source) -> MDP:
    """The model behind a planner's first argument."""
    if isinstance(source, MDP):
        return source.known()
    if isinstance(source, gym.Env):
        return from_env(source)
    if isinstance(source, ImplicitMDP):
        raise TypeError("only dp.rtdp takes an ImplicitMDP; dp.MDP.from_function enumerates one for the rest")
    if isinstance(source, Mapping | list | tuple):
        return from_table(source)
    hint = "; use gym.make for an id and dp.load for a file" if isinstance(source, str) else ""
    if isinstance(source, gym.vector.VectorEnv):
        hint = "; pass one environment from gym.make"
    raise TypeError(f"expected an MDP, an environment or a P table, not {type(source).__name__}{hint}")


def from_env(env: Env) -> MDP:
    """See `MDP.from_env`."""
    owner = model_owner(env)
    doubted = doubted_layers(env, owner)
    mdp = claimed_model(owner)
    if doubted:
        demand_evidence(env, owner, mdp, ", ".join(type(layer).__name__ for layer in doubted))
    return mdp


def model_owner(env: Env) -> Env:
    """The layer whose model counts: the outermost that has one of its own."""
    if not isinstance(env, gym.Env):
        raise TypeError(f"expected a Gymnasium environment, not {type(env).__name__}")
    owner = None
    known: list[Any] = []
    for layer in reversed(list(layers(env))):
        models = [getattr(layer, "P", None), _stored_model(layer), _builder(layer)]
        # A wrapper that hands on the table of what it wraps says nothing about itself.
        if any(model is not None and not any(model is inner for inner in known) for model in models):
            owner = layer
        known += models
    if owner is None:
        raise ModelError(
            f"{type(env.unwrapped).__name__} has no model. Give it a table P, where P[state][action] lists "
            "(probability, next_state, reward, terminated); or estimate a model with dp.estimate_model(env); "
            "or learn without one, as with dp.q_learning(env)"
        )
    return owner


def _stored_model(env: Env) -> MDP | None:
    mdp = getattr(env, "mdp", None)
    return mdp if isinstance(mdp, MDP) else None


def _builder(env: Env) -> Callable[[Any], MDP] | None:
    paths = (f"{kind.__module__}.{kind.__qualname__}" for kind in type(env).__mro__)
    return next((_MODELS[path] for path in paths if path in _MODELS), None)


def claimed_model(owner: Any) -> MDP:
    """The model that an environment gives for itself, true or not. An attribute `gamma` is not read."""
    if (mdp := _stored_model(owner)) is not None:
        return mdp
    if not hasattr(owner, "P") and (build := _builder(owner)):
        return build(owner)
    observations, actions = (getattr(owner, name, None) for name in ("observation_space", "action_space"))
    if any(isinstance(space, gym.spaces.Discrete) and space.start != 0 for space in (observations, actions)):
        raise ModelError(
            f"{type(owner).__name__} does not number its states and actions from 0. "
            "Plan on dp.MDP.from_P(env.unwrapped.P), and act with solution.action_of(observation)"
        )
    names = None
    if isinstance(actions, gym.spaces.Discrete):
        names = Names("action", int(actions.n), toy_text.action_labels(owner))
    mdp = from_table(owner.P, layout=toy_text.layout(owner), actions=names)
    labels = mdp.state_labels
    if isinstance(observations, gym.spaces.Discrete) and labels and all(map(observations.contains, labels)):
        # The table leaves some states out, such as walls. The others must keep their numbers.
        mdp = from_table(
            {state: owner.P.get(state, {}) for state in range(int(observations.n))}, actions=names
        )
    start = getattr(owner, "initial_state_distrib", getattr(owner, "isd", None))
    return mdp.replace(start=_observed_start(owner, mdp) if start is None else start)


def _observed_start(owner: Env, mdp: MDP) -> Start | None:
    """The start of an environment that states none, if `reset` chooses among few enough states to tell."""
    try:
        twin = private_copy(owner)
        twin.reset(seed=0)
        seen = Counter(state_of(mdp, twin.reset()[0]) for _ in range(RESETS_TO_FIND_THE_START))
    except Exception:  # Planning needs only P, so an unfinished `reset` must not prevent it.
        return None
    if min(seen.values()) < FEWEST_SIGHTINGS_OF_A_START:
        return None
    mean = seen.total() / len(seen)
    even = all(abs(count - mean) < 4 * mean**0.5 for count in seen.values())
    return {mdp.state_names.label(state): (mean if even else n) / seen.total() for state, n in seen.items()}
