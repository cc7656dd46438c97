"""One small model from every builder, with every objective and planner, against NumPy and SciPy."""

from functools import cache

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import logsumexp

import gym_dp as dp
from gym_dp.planning import PLANNERS

S, A, GAMMA = 4, 2, 0.8
RNG = np.random.default_rng(0)
AFTER = np.array([[0, 1], [1, 2], [2, 3], [3, 0]])  # Two pairs share each afterstate.
MOVES, NOW, LATER = RNG.dirichlet(np.ones(S), S), RNG.uniform(-2, 2, (S, A)), RNG.uniform(-1, 1, (S, S))
T, R, WEAR = MOVES[AFTER], NOW + (MOVES * LATER).sum(axis=1)[AFTER], np.tile([0.0, 1.0], (S, 1))
KINDS = [("from_P", 1), ("from_arrays", -1), ("from_function", -1), ("from_rules", 1), ("from_rules", -1)]
KINDS += [("from_rates", -1)]


@cache
def built(builder, sign):
    """At a sign of -1, the same problem in costs. In continuous time, events come at rate 1."""

    def outcomes(state, action):
        paid = sign * (NOW[state, action] + LATER[AFTER[state, action]])
        return [(T[state, action, to], to, paid[to], False) for to in range(S)]

    def chance(after):
        return [(MOVES[after, to], to, sign * LATER[after, to], False) for to in range(S)]

    def events(state, action):
        return [(rate, to, paid / GAMMA) for rate, to, paid, _ in outcomes(state, action)]

    def decide(state, action):
        return AFTER[state.place, action], sign * NOW[state.place, action]

    given = {
        "from_P": [[[outcomes(state, action) for action in range(A)] for state in range(S)]],
        "from_arrays": [T, sign * R],
        "from_function": [0, range(A), outcomes],
        "from_rules": [{"place": range(S)}, range(A), decide, chance],
        "from_rates": [0, range(A), events],
    }[builder]
    discount = {"discount_rate": 1 / GAMMA - 1} if builder == "from_rates" else {"gamma": GAMMA}
    mdp = getattr(dp.MDP, builder)(*given, minimize=sign < 0, **discount)
    return mdp.replace(start=0, measures={"wear": WEAR / GAMMA if mdp.event_rate else WEAR})


def iterated(steps=150, best=np.max, rewards=R):
    values = np.zeros(S)
    for _ in range(steps):
        values = best(rewards + GAMMA * T @ values, 1)
    return values[0]


def programmed(gamma, most=100):
    flows, start = (np.eye(S).repeat(A, axis=0) - gamma * T.reshape(-1, S)).T, np.eye(S)[0]
    if gamma == 1:
        flows, start = np.vstack([flows, np.ones(S * A)]), np.eye(S + 1)[S]
    return -linprog(-R.ravel(), [WEAR.ravel()], [most], flows, start).fun


def chance_of_3_before_2(best):
    values = np.eye(S)[3]
    for _ in range(150):
        values[:2] = best(T @ values, 1)[:2]
    return values[0]


AVERAGE, SOFT = {"criterion": "average"}, {"temperature": 1}
ITERATING = {"solve", "value_iteration", "policy_iteration"}
OBJECTIVES = {  # The options, the best value, the planners that take it, and the word in others' refusals.
    "total": ({}, iterated(), set(PLANNERS), ""),
    "average": (AVERAGE, programmed(1), ITERATING | {"linear_program"}, "average"),
    "temperature": (SOFT, iterated(best=logsumexp), ITERATING, "temperature"),
    "limits": ({"limits": {"wear": 0.3}}, programmed(GAMMA, 0.3), {"solve", "linear_program"}, "limits"),
    "horizon": ({"horizon": 3}, iterated(3), {"solve"}, "horizon"),
    "soft horizon": (SOFT | {"horizon": 3}, iterated(3, logsumexp), {"solve"}, "horizon|temperature"),
    "periods": ({}, iterated(3), {"solve"}, "period"),
}


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(("builder", "sign"), KINDS)
def test_each_planner_is_right_or_refuses_by_name(builder, sign, objective):
    mdp, (options, value, able, word) = built(builder, sign), OBJECTIVES[objective]
    if mdp.event_rate and objective not in ("total", "average", "limits"):
        able, word = (), f"{word}|continuous time"
    if mdp.event_rate and objective == "average":
        value /= GAMMA
    source = [mdp] * 3 if objective == "periods" else dp.TabularEnv(mdp)
    for name in PLANNERS:
        if name in able:
            assert getattr(dp, name)(source, **options).start_value == pytest.approx(sign * value, abs=2e-6)
        else:
            with pytest.raises((TypeError, ValueError), match=word):
                getattr(dp, name)(source, **options)


@pytest.mark.parametrize(("builder", "sign"), KINDS)
def test_reaching_replacing_and_stepping(builder, sign):
    mdp = built(builder, sign)
    for best in np.max, np.min:
        solution = dp.solve(mdp.reaching(3, avoid=2, minimize=best is np.min))
        assert solution.start_value == pytest.approx(chance_of_3_before_2(best), abs=2e-6)
    envs = dp.TabularVectorEnv(mdp, num_envs=4000)
    envs.reset(seed=0)
    assert envs.step(np.ones(4000, int))[1].mean() == pytest.approx(R[0, 1], abs=0.04)
    if mdp.event_rate:
        with pytest.raises(dp.ModelError, match="continuous time"):
            mdp.replace(rewards=R)
    else:
        edited = dp.solve(mdp.replace(rewards=sign * (R + WEAR)))
        assert edited.start_value == pytest.approx(sign * iterated(rewards=R + WEAR), abs=2e-6)


@pytest.mark.parametrize("seed", [3, 4, 6])
@pytest.mark.parametrize("options", [{}, AVERAGE])
def test_a_shadow_price_at_a_limit_of_0_is_what_a_small_rise_brings(seed, options):
    rng = np.random.default_rng(seed)
    moves, amounts = rng.dirichlet(np.ones(6), (6, 3)), rng.random((3, 6, 3))
    measures = {"fuel": amounts[1] * [0, 1, 2], "wear": amounts[2] * [0, 0, 1]}
    mdp = dp.MDP.from_arrays(moves, amounts[0] * [1, 3, 5], gamma=0.9, start=0, measures=measures)
    nothing = dp.solve(mdp, limits={"fuel": 0, "wear": 0}, **options)
    for name in measures:
        raised = dp.solve(mdp, limits=nothing.limits | {name: 1e-4}, **options)
        slope = (raised.start_value - nothing.start_value) / 1e-4
        assert nothing.shadow_prices[name] == pytest.approx(slope, abs=1e-3)


def test_a_plan_by_periods_is_not_simulated_on_one_of_them():
    first, second = (dp.MDP.from_P({0: {0: [(1.0, 0, reward, False)]}}) for reward in (1.0, 5.0))
    with pytest.raises(ValueError, match="a model for each period"):
        dp.simulate(first, dp.solve([first, second]))
