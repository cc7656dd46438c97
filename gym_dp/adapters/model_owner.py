"""Which layer of an environment holds its model."""

from __future__ import annotations

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from gym_dp.adapters.wrappers import Env, layers, own
from gym_dp.model.mdp import MDP

START_ATTRIBUTES = ("initial_state_distrib", "isd")

_MODELS: dict[str, Callable[[Any], MDP]] = {}


def register_model(class_path: str, build: Callable[[Any], MDP]) -> None:
    """Give a model to a class of environments that has no `P`. `build` gets the unwrapped environment.

    The class is named as "package.module.Class", so that registering imports nothing. Where observations
    are not numbers, they are the model's state labels.
    """
    _MODELS[class_path] = build


def model_owner(env: Env) -> Env | None:
    """The layer whose model counts: the outermost that has one of its own."""
    owner = None
    known: list[Any] = []
    for layer in reversed(list(layers(env))):
        models = [own(layer, "P"), stored_model(layer), _builder(layer)]
        # A wrapper that hands on the table of what it wraps says nothing about itself.
        if any(model is not None and not any(model is inner for inner in known) for model in models):
            owner = layer
        known += models
    return owner


def wrappers_around(owner: Env, env: Env) -> list[Env]:
    """From the outside in."""
    return list(takewhile(lambda layer: layer is not owner, layers(env)))


def ready_model(owner: Env) -> MDP | None:
    """The model of an owner that has more than a table."""
    if (mdp := stored_model(owner)) is not None:
        return mdp
    build = _builder(owner)
    return build(owner) if build and own(owner, "P") is None else None


def own_start(layer: Env) -> Any:
    """The start distribution that a layer states, or None."""
    return next((start for name in START_ATTRIBUTES if (start := own(layer, name)) is not None), None)


def stored_model(layer: Env) -> MDP | None:
    """The model that a layer steps through, as a `TabularEnv` does."""
    mdp = own(layer, "mdp")
    return mdp if isinstance(mdp, MDP) else None


def _builder(layer: Env) -> Callable[[Any], MDP] | None:
    paths = (f"{kind.__module__}.{kind.__qualname__}" for kind in type(layer).__mro__)
    return next((_MODELS[path] for path in paths if path in _MODELS), None)
