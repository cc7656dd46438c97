import collections
import dataclasses
import errno
import inspect
import io
import json
import math
import os
import random
import tracemalloc
import zipfile
from fractions import Fraction
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.formats.saved.schema import RECORDS
from gym_dp.model.labels import Names

FIXTURES = Path(__file__).parent / "version_1"


def assert_same(one, other):
    assert type(one) is type(other) or isinstance(one, np.generic)
    if dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, Names):
        assert_same((one.kind, one.count, one.labels), (other.kind, other.count, other.labels))
    elif isinstance(one, tuple | list):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(one, other, strict=isinstance(one, np.ndarray))


def labelled(labels):
    return dp.MDP.from_arrays(np.eye(len(labels))[:, None], np.ones((len(labels), 1)), state_labels=labels)


@pytest.fixture
def path(tmp_path):
    gym.make("DPGrid-v0", slip=0.2).unwrapped.mdp.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize("env_id", dp.IDS)
def test_every_model_comes_back_whole(path, env_id):
    mdp = gym.make(env_id).unwrapped.mdp
    mdp.save(path)
    assert_same(mdp, dp.load(path))


@pytest.mark.parametrize(
    "run",
    [
        lambda: dp.policy_iteration(gym.make("DPGrid-v0", map=["T.#.", "..#."]), record=True),
        lambda: dp.solve(gym.make("RecyclingRobot-v0"), horizon=3),
        lambda: dp.solve(gym.make("FrozenLake-v1")),
        lambda: dp.linear_program(gym.make("RecyclingRobot-v0")),
        lambda: dp.rtdp(
            dp.ImplicitMDP((0,), lambda s: "ab", lambda s, a: [(1.0, (s[0] + 1,), -1.0, s == (2,))]),
            heuristic=lambda state: 0.0,
        ),
        lambda: dp.q_learning(gym.make("DPGrid-v0"), episodes=5, record=True),
        lambda: dp.q_learning(dp.Discretize(gym.make("MountainCar-v0"), 3), episodes=1),
    ],
)
def test_every_kind_of_solution_comes_back_whole(path, run):
    (solution := run()).save(path)
    assert_same(solution, dp.load(path))
    assert str(dp.load(path)) == str(solution)


def test_a_long_history_takes_few_members(path):
    solution = dp.value_iteration(gym.make("RecyclingRobot-v0"), method="two-array", record=True)
    solution.save(path)
    assert len(solution.history) > 100 > 30 > len(np.load(path).files)


def test_labels_of_mixed_types_come_back_as_they_were(path):
    labels = (2, 3.0, "2", True, None, (), (1, ("a", (None, 2.5, False))), 10**30, -math.inf, "\0\ud800é", "")
    labelled(labels).save(path)
    assert repr(dp.load(path).state_labels) == repr(labels)


@pytest.mark.parametrize(
    "label", [frozenset(), Fraction(1, 3), b"x", collections.namedtuple("Point", "x")(1), (1, 2j)]
)
def test_a_label_that_would_change_is_refused_and_the_old_file_stays(path, label):
    with pytest.raises(dp.ModelError, match="would not come back as it is"):
        labelled([label]).save(path)
    assert dp.load(path).n_states == 16


def test_a_full_disk_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*model\.npz"):
        labelled(["a"]).save(path)
    assert (list(path.parent.iterdir()), dp.load(path).n_states) == ([path], 16)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and modes")
def test_saving_follows_a_link_and_keeps_a_private_file_private(path):
    path.chmod(0o600)
    (link := path.with_name("link.npz")).symlink_to(path)
    labelled(["a"]).save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, dp.load(path).n_states) == (True, 0o600, 1)


def test_gamma_and_start_change_a_model_but_not_a_solution(path):
    assert dp.load(path, gamma=0.5, start=3).start[3] == 1
    dp.solve(dp.load(path)).save(path)
    with pytest.raises(dp.ModelError, match="holds a solution"):
        dp.load(path, gamma=0.5)


def test_a_cut_or_corrupted_file_is_refused_or_read_right(path):
    whole, original, draw = path.read_bytes(), dp.load(path), random.Random(0)
    for length in range(0, len(whole), 211):
        path.write_bytes(whole[:length])
        with pytest.raises(dp.ModelError, match=r"model\.npz is (empty|cut off)"):
            dp.load(path)
    for _ in range(200):
        at = draw.randrange(len(whole))
        path.write_bytes(whole[:at] + draw.randbytes(1) + whole[at + 1 :])
        try:
            assert_same(original, dp.load(path))
        except dp.ModelError as error:
            assert "model.npz" in str(error)


def header_with(arrays, change):
    header = json.loads(arrays["gym_dp"].tobytes())
    change(header)
    return np.frombuffer(json.dumps(header).encode(), np.uint8)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("mdp.rows.successor", lambda old: old + 32, "next states"),
        ("mdp.rows.first_outcome", lambda old: old[:, ::-1], "transitions"),
        ("mdp.rows.probability", lambda old: old / 2, "probabilities"),
        ("mdp.rows.reward", lambda old: old * np.nan, "rewards"),
        ("mdp.pair_action", lambda old: old + 1, "actions"),
        ("mdp.start", lambda old: old[:, 1:], "states"),
        ("mdp.start", lambda old: old.astype(object), "nothing is ever unpickled"),
        ("gym_dp", lambda header: header.update(version=99), "version 99.*newer"),
        ("gym_dp", lambda header: header["content"].update({"class": "Popen"}), "unknown form"),
        (
            "gym_dp",
            lambda header: header["content"]["fields"]["state_names"]["fields"].update(count=10**9),
            "states",
        ),
    ],
)
def test_arrays_that_do_not_fit_are_refused(path, name, change, message):
    with np.load(path) as file:
        arrays = dict(file)
    arrays[name] = header_with(arrays, change) if name == "gym_dp" else change(arrays[name])
    np.savez(path, **arrays)
    with pytest.raises(dp.ModelError, match=message):
        dp.load(path)


def test_somebody_elses_arrays_get_the_way_on(path):
    np.savez(path, T=np.eye(2))
    with pytest.raises(dp.ModelError, match="from_arrays"):
        dp.load(path)


@pytest.mark.parametrize(
    ("rows", "size", "message"), [(10**9, 8, "claims the shape"), (9 * 2**20, 72 * 2**20, "unpack")]
)
def test_a_file_that_claims_or_inflates_to_too_much_takes_no_memory(path, rows, size, message):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (rows,)}
    )
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("more.npy", header.getvalue() + bytes(size))
    tracemalloc.start()
    try:
        with pytest.raises(dp.ModelError, match=message):
            dp.load(path)
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


def test_the_files_of_version_1_still_open():
    grid = dp.load(FIXTURES / "grid.npz")
    assert (grid.layout.cells.shape, grid.gamma, grid.action_labels[0]) == ((4, 4), 1, "up")
    assert dp.solve(grid).values[12:] == pytest.approx([-9, -8, -7, -6])

    robot = dp.load(FIXTURES / "robot_solution.npz")
    assert robot.values == pytest.approx([5.1761, 3.339])
    assert [step.values[0] for step in robot.history] == pytest.approx([0, 2, 3.71, 5.1761])
    assert (robot.action_of("low"), robot.mdp.start.tolist(), robot.converged) == ("recharge", [1, 0], False)


def test_solutions_of_version_1_are_migrated():
    program, waiting, plan, search, learned = (
        dp.load(FIXTURES / f"{name}.npz")
        for name in ("program", "evaluation", "horizon", "track_search", "learned")
    )
    when_high = 1 / (1 - 0.9 * 0.9 - 0.1 * 0.81)
    assert program.occupancy == pytest.approx(np.array([[when_high, 0, 0], [0, 0, 10 - when_high]]))
    assert (waiting.is_evaluation, program.is_evaluation) == (True, False)
    assert plan.q_values[0, :2] == pytest.approx([3.71, 2.8])
    assert "trial" in str(search)
    assert dp.solve(search.mdp, gamma=0.5).start_value == pytest.approx(-1.75)
    assert dp.solve(search.mdp).start_value == pytest.approx(-2)
    assert (learned.act(0), learned.value_of(0), learned.episodes) == (1, -2, 200)
    with pytest.raises(dp.ModelError, match="no model"):
        dp.solve(learned.mdp)


def test_the_schema_leaves_no_field_out():
    for record in RECORDS.values():
        assert set(record.attributes.values()) == set(inspect.signature(record.kind).parameters)
