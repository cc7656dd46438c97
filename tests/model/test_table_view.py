import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp


@pytest.fixture
def P():
    return gym.make("DPGrid-v0").P


def test_course_code_reads_it_like_a_dict(P):
    assert (len(P), list(P), len(P[5]), list(P[5])) == (16, list(range(16)), 4, [0, 1, 2, 3])
    assert P[np.int64(5)][np.int64(0)] == dict(P.items())[5][0] == [(1.0, 1, -1.0, False)]
    assert P[0] == {action: [(1.0, 0, 0.0, True)] for action in range(4)}
    assert [state in P for state in (15, 16, -1, "0")] == [True, False, False, False]
    with pytest.raises(KeyError):
        P[16]
    assert pickle.loads(pickle.dumps(P)) == P
    assert json.loads(json.dumps(dict(P)))["5"]["0"] == [[1.0, 1, -1.0, False]]


@pytest.mark.parametrize(
    "edit", [lambda P: P.__setitem__(5, {}), lambda P: P[5].pop(0), lambda P: P[5][0].append(None)]
)
def test_an_edit_that_would_be_lost_is_refused(P, edit):
    with pytest.raises(TypeError, match=r"copy\.deepcopy"):
        edit(P)


@pytest.mark.parametrize("reachable", [False, True])
def test_exercise_4_2_edits_a_deep_copy(P, reachable):
    edited = copy.deepcopy(P)
    edited[16] = {action: [(1.0, to, -1.0, False)] for action, to in enumerate([13, 14, 16, 12])}
    if reachable:
        edited[13][2][0] = (1.0, 16, -1.0, False)
    assert dp.evaluate_policy(edited, dp.uniform_policy(edited)).values[16] == pytest.approx(-20)
    assert P[13][2] == [(1.0, 13, -1.0, False)]


def test_an_illegal_action_acts_as_the_nearest_legal_one_and_the_lower_of_two():
    table = {0: {action: [(1.0, 1, action, True)] for action in (1, 5)}, 1: {6: [(1.0, 0, 0.0, True)]}}
    assert [outcomes[0][2] for outcomes in dp.MDP.from_P(table).P[0].values()] == [1, 1, 1, 1, 5, 5, 5]


def test_a_large_table_prints_one_line():
    assert len(repr(gym.make("DPGrid-v0", map=["." * 60] * 59 + ["T" * 60]).P)) < 100
