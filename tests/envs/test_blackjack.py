"""The blackjack model against its reference values and against Gymnasium's own game."""

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.view.pictures.table import TablePicture


@pytest.mark.parametrize("env_id", ["Blackjack-v1", "DPBlackjack-v0"])
@pytest.mark.parametrize(("options", "expected"), [({}, -0.0431131054), ({"sab": False}, -0.0465559771)])
def test_the_value_of_the_game(env_id, options, expected):
    assert dp.solve(gym.make(env_id, **options), tol=1e-11).start_value == pytest.approx(expected, abs=1e-10)


def test_a_natural_pays_half_as_much_again():
    # A natural wins unless the dealer ends on 21, which a plain 21 shows, since it cannot lose.
    plain = dp.solve(gym.make("Blackjack-v1", sab=False))
    wins = np.mean([plain.value_of((21, min(card, 10), 0)) for card in range(1, 14)])
    bonus = 0.5 * wins * 2 * 4 / 13**2
    paying = dp.solve(gym.make("Blackjack-v1", sab=False, natural=True))
    assert paying.start_value == pytest.approx(plain.start_value + bonus, abs=1e-6)
    assert dp.solve(gym.make("Blackjack-v1", natural=True)).start_value == pytest.approx(-0.0431131, abs=1e-6)


def test_the_agent_plays_gymnasiums_game_and_earns_its_value():
    env = gym.make("Blackjack-v1")
    solution = dp.solve(env)
    mdp, surprises = solution.mdp, []
    env.reset(seed=0)
    for _ in range(5000):
        (observation, _), terminated = env.reset(), False
        while not terminated:
            state, action = mdp.state_names.number(observation), solution.act(observation)
            observation, reward, terminated, _, _ = env.step(action)
            next_state = mdp.state_names.number(observation)
            assert (next_state, reward, terminated) in [outcome[1:] for outcome in mdp.P[state][action]]
        surprises.append(reward - solution.start_value)
    assert abs(np.mean(surprises)) < 4 * np.std(surprises) / np.sqrt(len(surprises))


def test_the_policy_is_figure_5_2():
    solution = dp.solve(gym.make("DPBlackjack-v0"))

    def first_stick(shown, ace):
        return next(total for total in range(12, 22) if solution.action_of((total, shown, ace)) == "stick")

    assert [first_stick(shown, 1) for shown in range(1, 11)] == [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]
    assert [first_stick(shown, 0) for shown in range(1, 11)] == [17, 13, 13, 12, 12, 12, 17, 17, 17, 17]


def test_the_table_places_each_hand():
    mdp = gym.make("DPBlackjack-v0").mdp
    table = TablePicture(mdp).layout
    panel, row = table.panel_names.index("usable ace: yes"), table.row_labels.index("18")
    assert mdp.state_labels[table.states[panel, row, table.column_labels.index("A")]] == (18, 1, 1)
