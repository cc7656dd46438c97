"""From a track to its model."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from gym_dp.envs.racetrack.driving import Road, distinct, explore
from gym_dp.formats.maps.racetrack import Track
from gym_dp.model.build.assemble import Pairs, assemble
from gym_dp.model.labels import Names
from gym_dp.model.layout import Cell, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, Integers, offsets

ACCELERATIONS = list(product((-1, 0, 1), repeat=2))
START, FINISH, FIRST_CAR = range(3)


def track_mdp(track: Track) -> MDP:
    """The cars that can be reached from the start, and two states that are not on the track."""
    road, n_actions = Road(track.cells), len(ACCELERATIONS)
    effects, chances = _effects(track)
    pushes, push_of = np.unique(effects.reshape(-1, 2), axis=0, return_inverse=True)
    moves = explore(road, pushes, push_of.size)
    cars = distinct(moves.after)
    result = np.select(
        [moves.obstacle == Cell.WALL, moves.obstacle == Cell.TERMINAL],
        [START, FINISH],
        FIRST_CAR + np.searchsorted(cars, moves.after),
    ).astype(np.uint32)
    driven = result[np.searchsorted(moves.before, road.accelerated(cars, pushes))][:, push_of.ravel()]
    placed = (FIRST_CAR + np.searchsorted(cars, road.starts)).astype(np.uint32)

    acting = np.append(START, FIRST_CAR + np.arange(len(cars)))
    n_driving = len(cars) * n_actions
    places = road.unpack(cars)
    pairs = Pairs(
        Names("state", FIRST_CAR + len(cars), ["start", "finish", *zip(*places.T.tolist(), strict=True)]),
        Names("action", n_actions, ACCELERATIONS),
        np.repeat(acting, n_actions),
        np.tile(np.arange(n_actions), len(acting)),
        offsets(np.repeat([len(placed), len(chances)], [n_actions, n_driving])),
        np.append(np.tile(placed, n_actions), driven),
        np.append(np.full(n_actions * len(placed), 1 / len(placed)), np.tile(chances, n_driving)),
        np.repeat([0.0, -1.0], [n_actions, n_driving]),
    )
    layout = TrackLayout(track.cells, np.vstack([[(-1, -1, 0, 0)] * FIRST_CAR, places]))
    mdp = assemble(pairs, start="start", layout=layout)
    # Under a discount, a free step from "start" would make crashing again and again cheaper than driving.
    return replace(mdp, other_rewards=np.full(n_actions + n_driving, -1.0)).replace(gamma=track.gamma)


def _effects(track: Track) -> tuple[Integers, Floats]:
    """(actions, outcomes, 2): the acceleration that takes effect; and the chance of each outcome."""
    asked = np.array(ACCELERATIONS)[:, None]
    if track.wind:
        gusts = np.array([gust for gust in ACCELERATIONS if any(gust)])
        disturbed = asked + gusts
    else:
        disturbed = np.zeros_like(asked)
    ways = disturbed.shape[1]
    chances = np.array([1 - track.error, *[track.error / ways] * ways])
    return np.hstack([asked, disturbed])[:, chances > 0], chances[chances > 0]
