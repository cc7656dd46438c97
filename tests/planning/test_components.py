"""Strongly connected components, elimination along chains, and the proof by margins."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csgraph, eye_array
from scipy.sparse.linalg import spsolve

import gym_dp as dp
from gym_dp.engine import Task
from gym_dp.engine.components import CUT, components_of, graph_of
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.proofs.margins import prove_by_margins
from scripts.benchmarks import cliffs, families


def build(model):
    return dp.MDP.from_arrays(model.T, model.R, gamma=model.gamma)


@pytest.mark.parametrize("seed", range(30))
def test_components_are_scipys_and_come_in_order(seed):
    random, size = np.random.default_rng(seed), 60
    successors = np.clip(np.arange(size)[:, None, None] + random.integers(-4, 9, (size, 1, 2)), 0, size - 1)
    names = random.permutation(size)
    model = families.from_successors(
        names[successors][np.argsort(names)], np.array(0.5), np.ones((size, 1)), 0.9
    )
    problem = problem_of(build(model))
    found = components_of(problem, graph_of(problem))
    label, theirs = found.label[:-1], csgraph.connected_components(model.T, connection="strong")[1]
    assert np.array_equal(label[:, None] == label, theirs[:, None] == theirs)
    position, (source, target) = np.argsort(found.order), model.T.nonzero()
    ahead = position[target] > position[source]
    assert (label[source] == label[target])[ahead].all() and (found.mark[target[ahead]] == CUT).all()
    assert sorted(np.diff(found.cycles)[::2]) == sorted(size for size in np.bincount(theirs) if size > 1)


def fair_walk(size):
    """Reaching the top pays 1, so a state is worth its share of the way."""
    moves = {
        at: [(0.5, to, float(to == size), to in (0, size)) for to in (at - 1, at + 1)]
        for at in range(1, size)
    }
    return dp.MDP.from_P({0: {}, **{at: {0: row} for at, row in moves.items()}, size: {}})


@pytest.mark.parametrize("error", [1e-7, -1e-7, 0.3, -0.3])
@pytest.mark.parametrize(("share", "covers"), [(1.1, True), (0.9, False)])
def test_margins_must_cover_a_smooth_error_that_hardly_shows_in_a_sweep(error, share, covers):
    task, place = Task("test", fair_walk(300), {}), np.arange(300) / 300
    margins = task.problem.zero_values()
    task.values[:300] = place + error * np.sin(np.pi * place)
    margins[:300] = share * abs(error) * np.sin(np.pi * place)
    proof = prove_by_margins(task.problem, task.values, margins, task.workers)
    assert (proof is not None) == covers
    assert proof is None or proof.bound == pytest.approx(share * abs(error))


def test_a_walk_of_a_billion_steps_is_proven_without_the_fallback():
    solution = dp.solve(fair_walk(60_000))
    assert (solution.method, solution.handed_over) == ("elimination along chains", False)
    assert np.abs(solution.values[:-1] - np.arange(60_000) / 60_000).max() <= solution.error_bound <= 1e-6


def test_values_near_a_million_are_corrected_to_the_tolerance():
    model = cliffs.river(120, 0.999999, 0)
    solution, gamma = dp.solve(build(model)), Fraction(model.gamma)
    down, stay, up = (Fraction(p) / sum(map(Fraction, (0.05, 0.6, 0.35))) * gamma for p in (0.05, 0.6, 0.35))
    ratios = [up / (1 - stay - down)]  # V(s) / V(s + 1), when every state swims up.
    for _ in range(118):
        ratios.append(up / (1 - stay - down * ratios[-1]))
    top = 1 / (1 - stay - up - down * ratios[-1])
    assert not solution.handed_over and solution.policy.all()
    assert abs(Fraction(solution.values[-1]) - top) <= solution.error_bound <= 1e-6


@pytest.mark.parametrize(
    ("family", "gamma"), [(cliffs.river, 0.999999), (cliffs.stopping_walk, 1), (cliffs.corridor, 0.999)]
)
def test_the_passes_over_a_chain_do_not_grow_with_its_length(family, gamma):
    solution = dp.solve(build(family(30_000, gamma, 0)))
    assert solution.sweeps < 15 and solution.converged and not solution.handed_over


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_boundary_layer_settles_in_a_few_passes(mirrored):
    model = cliffs.long_queue(size := 30_000, 0.99999, 0)
    T, R = model.T, model.R
    if mirrored:
        T, R = T[np.arange(3 * size)[::-1]][:, np.arange(size)[::-1]], R[::-1, ::-1]
    solution = dp.solve(dp.MDP.from_arrays(T, R, gamma=model.gamma))
    assert solution.sweeps < 10 and solution.converged and not solution.handed_over
    taken = np.arange(size) * 3 + solution.policy
    exact = spsolve((eye_array(size) - model.gamma * T[taken]).tocsc(), R.ravel()[taken])
    assert solution.values == pytest.approx(exact, rel=1e-9)
    assert ((R + model.gamma * (T @ exact).reshape(R.shape)).max(axis=1) - exact).max() < 1e-7
