"""The one rule for how far an environment's model is believed, judged without calling `step`."""

from __future__ import annotations

from enum import IntEnum

from gym_dp.adapters import toy_text
from gym_dp.adapters.model_owner import model_owner, own_start, wrappers_around
from gym_dp.adapters.wrappers import (
    DRAWING_WRAPPERS,
    Env,
    attributes,
    known_change,
    layers,
    library_bases,
    library_name,
)


class Trust(IntEnum):
    NONE = 0
    """There is no model, or the environment is known to depart from it."""
    IF_TESTED = 1
    """Code that did not come with the model has a say in `step` or `reset`, so they must be sampled."""
    PLANNING = 2
    """Planning goes ahead."""
    EXACT = 3
    """A learner may also draw its experience from the model, in place of calling `step`."""


_METHODS = ("step", "reset")
_EXACT_WRAPPERS = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker"}
# These change no step either, but expect to see the episodes.
_WATCHING_WRAPPERS = {"Wrapper", "RecordEpisodeStatistics", "Autoreset", *DRAWING_WRAPPERS}
_EXACT_CLASSES = {
    "gym_dp.envs.tabular.TabularEnv",
    "gymnasium.envs.toy_text.cliffwalking.CliffWalkingEnv",
    "gymnasium.envs.toy_text.frozen_lake.FrozenLakeEnv",
    "gymnasium.envs.toy_text.taxi.TaxiEnv",
}


def trust_in(env: Env) -> Trust:
    """An environment is trusted as far as the least trusted of its layers.

    >>> import gymnasium as gym
    >>> lake = gym.make("FrozenLake-v1")
    >>> trust_in(lake).name, trust_in(gym.wrappers.ClipReward(lake, 0, 0.5)).name
    ('EXACT', 'NONE')
    """
    owner = model_owner(env)
    return Trust.NONE if owner is None else min(trust for _, trust in trust_by_layer(env, owner))


def trust_by_layer(env: Env, owner: Env) -> list[tuple[Env, Trust]]:
    """From the outside in, down to the owner of the model, which answers for whatever it wraps."""
    around = [(wrapper, trust_in_wrapper(wrapper)) for wrapper in wrappers_around(owner, env)]
    return [*around, (owner, _trust_in_owner(owner))]


def trust_in_wrapper(wrapper: Env) -> Trust:
    authors = [kind for method in _METHODS for kind in _definers(wrapper, method)[:1]]
    passes_through = all(library_name(kind) in _EXACT_WRAPPERS | _WATCHING_WRAPPERS for kind in authors)
    if known_change(wrapper) or (type(wrapper).__module__.startswith("gymnasium.") and not passes_through):
        return Trust.NONE
    if not passes_through or _is_patched(wrapper) or _states_another_start(wrapper):
        return Trust.IF_TESTED
    return Trust.EXACT if library_name(type(wrapper)) in _EXACT_WRAPPERS else Trust.PLANNING


def _trust_in_owner(owner: Env) -> Trust:
    if toy_text.known_flaw(owner):
        return Trust.NONE
    if _is_patched(owner):
        return Trust.IF_TESTED
    # A subclass has put its own method over the one that came with the model.
    if not all(_is_framework(kind) for method in _METHODS for kind in _definers(owner, method)[1:]):
        return Trust.IF_TESTED
    exact = all(author_of(owner, method) in _EXACT_CLASSES for method in _METHODS)
    return Trust.EXACT if exact and owner.render_mode != "human" else Trust.PLANNING


def author_of(layer: Env, method: str) -> str | None:
    """The class whose method a layer runs, as "package.module.Class". None if it was assigned later."""
    kind = next(iter(_definers(layer, method)), None)
    if kind is None or method in attributes(layer):
        return None
    written_there = getattr(vars(kind)[method], "__module__", None) == kind.__module__
    return f"{kind.__module__}.{kind.__qualname__}" if written_there else None


def _definers(layer: Env, method: str) -> list[type]:
    return [kind for kind in type(layer).__mro__ if method in vars(kind)]


def _is_framework(kind: type) -> bool:
    """Whether a class is there to be derived from, and has no dynamics of its own."""
    name = library_name(kind)
    return name == "Env" or (name is not None and "Wrapper" in library_bases(kind))


def _is_patched(layer: Env) -> bool:
    present = (method for method in _METHODS if _definers(layer, method) or method in attributes(layer))
    return any(author_of(layer, method) is None for method in present)


def _states_another_start(wrapper: Env) -> bool:
    start, (_, *beneath) = own_start(wrapper), layers(wrapper)
    return start is not None and all(start is not own_start(layer) for layer in beneath)
