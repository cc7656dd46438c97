"""Refusing to plan on an environment that does not do what its model says."""

from __future__ import annotations

from gym_dp.adapters import toy_text
from gym_dp.adapters.advice import ways_from_experience
from gym_dp.adapters.trust import Trust, trust_by_layer
from gym_dp.adapters.wrappers import Env, known_change, own, path_to
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP

FEWEST_STEPS = 8_000
MOST_STEPS = 400_000
_LEFT_OUT_OF_P = "start=..., gamma=..."


def layers_to_test(env: Env, owner: Env) -> list[Env]:
    """Those that may depart from the model. One that is known to is refused."""
    if flaw := toy_text.known_flaw(owner):
        raise ModelError(flaw)
    for layer, trust in trust_by_layer(env, owner):
        if trust is Trust.NONE:
            changed = known_change(layer) or "steps"
            raise _refusal(
                f"{type(layer).__name__} changes the {changed}, and P does not show that", env, owner
            )
    return untested_layers(env, owner)


def untested_layers(env: Env, owner: Env) -> list[Env]:
    return [layer for layer, trust in trust_by_layer(env, owner) if trust is Trust.IF_TESTED]


def verify(env: Env, owner: Env, untested: list[Env], mdp: MDP, start_is_stated: bool) -> None:
    """Sample a copy. No verdict is kept, since a wrapper may read settings that change between calls."""
    from gym_dp.adapters.model_check import examine

    names = ", ".join(type(layer).__name__ for layer in untested)
    steps = max(FEWEST_STEPS, 4 * min(mdp.rows.n_transitions, 3 * len(mdp.pair_action)))
    if len(mdp.pair_action) > MOST_STEPS / 2:
        raise _refusal(f"the model is too large to test whether {names} keeps to it", env, owner)
    try:
        check = examine(env, owner, mdp, min(steps, MOST_STEPS), 0, start_is_stated)
        if check.ok and check.pairs_tried < check.pairs and steps < MOST_STEPS / 4:
            check = examine(env, owner, mdp, MOST_STEPS // 4, 1, start_is_stated)
    except Exception as error:
        problem = f"{names} cannot be tested against the model ({type(error).__name__}: {error})"
        raise _refusal(problem, env, owner) from error
    if not check.ok:
        raise _refusal(f"{names} does not keep to the model: {check.differences[0]}", env, owner)
    if check.pairs_tried < check.pairs:
        problem = f"random play reaches too few states to test whether {names} keeps to the model"
        raise _refusal(problem, env, owner)


def _refusal(problem: str, env: Env, owner: Env) -> ModelError:
    path, has_table = path_to(owner, env), own(owner, "P") is not None
    sentences, ways = [problem], []
    if not untested_layers(owner, owner):
        sentences.append(f"To plan on the model as it is, pass {path}")
    elif has_table:
        sentences.append(f"To plan on the model as it is, pass dp.MDP.from_P({path}.P, {_LEFT_OUT_OF_P})")
    if has_table:
        ways.append(f"edit P = copy.deepcopy({path}.P) to match and pass dp.MDP.from_P(P, {_LEFT_OUT_OF_P})")
    if from_experience := ways_from_experience(env):
        ways.append(from_experience)
    if ways:
        sentences.append(f"To go by what step does, {'; or '.join(ways)}")
    return ModelError(". ".join(sentences))
