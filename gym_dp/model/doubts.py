"""Refusing to plan on an environment that may not do what its model says."""

from __future__ import annotations

from itertools import takewhile

import gymnasium as gym

from gym_dp.model import toy_text
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP
from gym_dp.model.wrappers import Env, is_harmless, known_change, layers

FEWEST_STEPS_OF_EVIDENCE = 8_000
MOST_STEPS_OF_EVIDENCE = 400_000


def doubted_layers(env: Env, owner: Env) -> list[Env]:
    """The layers that may depart from the model of `owner`. One that is known to is refused."""
    if flaw := toy_text.known_flaw(owner):
        raise ModelError(flaw)
    around = takewhile(lambda layer: layer is not owner, layers(env))
    doubted = [wrapper for wrapper in around if not is_harmless(wrapper)]
    for wrapper in doubted:
        if changed := known_change(wrapper):
            raise _refusal(f"{type(wrapper).__name__} changes the {changed}, and P does not show that", owner)
    return [*doubted, owner] if _overrides_step(owner) else doubted


def _overrides_step(env: Env) -> bool:
    """Whether a subclass has put its own `step` or `reset` over those that came with the model."""
    kinds = [kind for kind in type(env).__mro__ if kind is not gym.Env]
    replaced = any(sum(method in vars(kind) for kind in kinds) > 1 for method in ("step", "reset"))
    return replaced and not isinstance(env, gym.Wrapper)


def demand_evidence(env: Env, owner: Env, mdp: MDP, doubted: str) -> None:
    """Sample a copy. No verdict is kept, since a wrapper may read settings that change between calls."""
    from gym_dp.model.evidence import examine

    steps = max(FEWEST_STEPS_OF_EVIDENCE, 4 * min(len(mdp.rows.successor), 3 * len(mdp.pair_action)))
    if len(mdp.pair_action) > MOST_STEPS_OF_EVIDENCE / 2:
        raise _refusal(f"the model is too large to test whether {doubted} keeps to it", owner)
    try:
        check = examine(env, owner, mdp, min(steps, MOST_STEPS_OF_EVIDENCE), seed=0)
        if check.ok and check.pairs_tried < check.pairs and steps < MOST_STEPS_OF_EVIDENCE / 4:
            check = examine(env, owner, mdp, MOST_STEPS_OF_EVIDENCE // 4, seed=0)
    except ModelError as error:
        raise _refusal(str(error), owner) from None
    if not check.ok:
        raise _refusal(f"{doubted} does not keep to the model: {check.differences[0]}", owner)
    if check.pairs_tried < check.pairs:
        raise _refusal(
            f"random play reaches too few states to test whether {doubted} keeps to the model", owner
        )


def _refusal(problem: str, owner: Env) -> ModelError:
    bare = "env.unwrapped.P" if _overrides_step(owner) else "env.unwrapped"
    return ModelError(
        f"{problem}. To plan on the model as it is, pass {bare}. To plan on what step does, edit "
        "copy.deepcopy(env.unwrapped.P) to match and pass that, or use dp.estimate_model(env)"
    )
