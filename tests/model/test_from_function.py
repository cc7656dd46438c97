import math

import numpy as np
import pytest

import gym_dp as dp


def stakes(capital):
    return range(1, min(capital, 100 - capital) + 1)


def toss(capital, stake):
    yield 0.4, capital + stake, float(capital + stake == 100), capital + stake == 100
    yield 0.6, capital - stake, 0.0, capital == stake


def test_the_gambler():
    mdp = dp.MDP.from_function(50, stakes, toss)
    assert mdp.state_labels is None
    assert mdp.terminal.nonzero()[0].tolist() == [0, 100]
    solution = dp.solve(mdp)
    assert solution.values[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64], abs=1e-6)
    assert solution.start_value == pytest.approx(0.4, abs=1e-6)


def test_labels_are_any_hashable_and_endings_are_never_asked_about():
    moves = {("a", 1): [(1.0, None, 1.0, False), (0.0, "never", 0.0, False)], None: [(1.0, 2.5, 2.0, True)]}
    mdp = dp.MDP.from_function({("a", 1): 0.25, None: 0.75}, lambda s: [("go",)], lambda s, _: moves[s])
    assert (mdp.state_labels, mdp.action_labels) == ((("a", 1), None, 2.5), (("go",),))
    assert dp.solve(mdp).start_value == pytest.approx(0.25 * 3 + 0.75 * 2)


def test_a_state_first_met_as_an_ending_is_still_explored_if_it_is_also_entered():
    moves = {"a": [(0.5, "b", 0.0, True), (0.5, "b", 0.0, False)], "b": [(1.0, "end", 8.0, True)]}
    assert dp.solve(
        dp.MDP.from_function("a", lambda s: [0], lambda s, _: moves[s])
    ).start_value == pytest.approx(4)


def test_an_endless_model_is_refused_at_the_limit():
    asked = []
    with pytest.raises(dp.ModelError, match=r"more than 1,000 states.*ImplicitMDP"):
        dp.MDP.from_function(
            0, lambda n: asked.append(n) or [0], lambda n, _: [(1.0, n + 1, -1.0, False)], max_states=1000
        )
    assert len(asked) == 1000


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(0.73, "b", 0.0, True)], 'state "a", action "go" sum to 0.73'),
        ([], 'state "a", action "go" sum to 0'),
        ([(1.0, "b", math.nan, True)], 'reward of state "a", action "go" is nan'),
        ([(1.0, "b", 0.0)], 'state "a", action "go" has the outcome'),
        ([(1.0, ["b"], 0.0, True)], "hashable next state"),
        ([(1.0, "b", True, -1.0)], "has the outcome"),
        ([("1", "b", 0.0, True)], "has the outcome"),
        (None, 'transitions returned None for state "a"'),
    ],
)
def test_mistakes_are_named(outcomes, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.MDP.from_function("a", lambda s: ["go"], lambda s, a: outcomes)


def test_the_users_own_error_is_not_disguised():
    with pytest.raises(KeyError, match="missing"):
        dp.MDP.from_function("a", lambda s: ["go"], lambda s, a: {}["missing"])


@pytest.mark.parametrize("label", [int, "state {}".format])
def test_many_blocks_in_any_order_give_the_listed_outcomes(label):
    random, table = np.random.default_rng(0), {}
    for state in range(300):
        table[label(state)] = {}
        for action in random.permutation(30)[: random.integers(1, 30)].tolist():
            chances = random.permutation([0.5, 0.25, 0.25, 0.0]).tolist()
            places = map(label, random.choice(300, 4, replace=False).tolist())
            rest = random.normal(size=4), random.random(4) < 0.3
            table[label(state)][action] = list(zip(chances, places, *rest, strict=True))
    mdp = dp.MDP.from_function(label(7), table.get, lambda state, action: iter(table[state][action]))
    for state in range(300):
        listed = table[mdp.state_names.label(state)]
        assert mdp.legal_actions(state) == sorted(listed)
        for action, outcomes in listed.items():
            got = {(p, mdp.state_names.label(to), *rest) for p, to, *rest in mdp.outcomes(state, action)}
            assert got == {outcome for outcome in outcomes if outcome[0]}


def test_a_mistake_deep_in_a_block_is_named():
    def transitions(state, action):
        return [(1.0, action, "1" if (state, action) == (37, 99) else 0.0, False)]

    with pytest.raises(dp.ModelError, match="state 37, action 99 has the outcome"):
        dp.MDP.from_function(0, lambda state: range(100), transitions)
