"""Every model's picture, small and large."""

from itertools import combinations, product

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.envs.grid.layouts import LAYOUTS
from gym_dp.view.pictures import style
from gym_dp.view.window.canvas import pygame

TOY_TEXT = ("FrozenLake8x8", "CliffWalking", "Taxi", "Blackjack")
SOURCES = {
    **{
        spec.name: (spec.id, {})
        for spec in gym.registry.values()
        if spec.name in TOY_TEXT and not spec.namespace
    },
    **{name: (name, {}) for name in dp.envs.IDS},
    **{name: ("DPGrid-v0", {"layout": name}) for name in LAYOUTS},
    "diagonals": ("DPGrid-v0", {"layout": "dyna-maze", "moves": 8}),
    "huge rewards": ("DPGrid-v0", {"step_reward": -1e12, "gamma": 0.5}),
}

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
DICHROMATS = {
    "protan": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deutan": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.011820, 0.042940, 0.968881],
    ],
    "tritan": [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.303900],
    ],
}


def assert_tidy(view):
    canvas = view.draw()
    # A line of text has blank space above and below its letters.
    inked = [(text, place.inflate(-2, -place.height // 3)) for text, place in canvas.written]
    places = [place for _, place in inked]
    stage = view.screen.stage.area
    for number, (text, place) in enumerate(inked):
        assert [inked[other][0] for other in place.collidelistall(places) if other != number] == [], text
        assert canvas.surface.get_rect().contains(place), text
        assert stage.contains(place) or not stage.colliderect(place), text
        assert not text.endswith("…") or not stage.colliderect(place), text


@pytest.mark.filterwarnings("ignore::gym_dp.PrecisionWarning")
@pytest.mark.parametrize("name", SOURCES)
def test_no_text_overlaps_or_is_clipped(viewer, name):
    view = viewer(gym.make(SOURCES[name][0], **SOURCES[name][1]), planner="policy_iteration")
    view.player.selected = int(np.flatnonzero(~view.player.subject.mdp.terminal)[-1])
    view.press("E")
    second = "q" if view.screen.stage.painter.draws_q_values else "backups"
    for size, shown in product([(640, 480), (1920, 1080)], ["values", second]):
        view.size, view.player.view = size, shown
        assert_tidy(view)
    view.size = 800, 600
    view.press("Tab", "N", "N")
    view.player.episode.trail.clear()
    assert_tidy(view)


@pytest.mark.parametrize("vision", DICHROMATS)
def test_colours_work_for_colour_blind_readers(vision):
    def luminance(colours):
        seen = np.clip((np.array(colours) / 255) ** 2.2 @ np.transpose(DICHROMATS[vision]), 0, 1)
        return seen @ [0.2126, 0.7152, 0.0722] + 0.05

    for sign in -1, 1:
        assert (np.diff(luminance(style.signed_shade(sign * np.arange(12), -11, 11))) < 0).all()
    assert (np.diff(luminance(style.shade(np.arange(12), 0, 11, style.COUNTS))) < 0).all()
    assert luminance(style.GOAL) / luminance(style.TRAP) > 3
    for colour in style.shade(np.arange(30), 0, 29):
        low, high = sorted(luminance([colour, style.ink_on(colour)]))
        assert high / low > 3.5


def test_an_exit_that_costs_is_drawn_as_a_trap(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["+1 S -1 T-5"]), planner="value_iteration")
    pixels = view.draw().pixels()
    corner = round(view.screen.stage.painter.pen.unit * 0.4)
    colours = [
        tuple(pixels[y - corner, x - corner]) for x, y in (view.centre(0, column) for column in (0, 2, 3))
    ]
    assert colours == [style.GOAL, style.TRAP, style.TRAP]


def test_on_a_30_by_30_map_every_free_cell_has_its_arrow(viewer):
    env = gym.make("DPGrid-v0", map=["T" + "." * 29] + ["." * 30] * 29)
    view = viewer(env, planner="value_iteration")
    pixels = view.press("E").pixels().astype(int)
    contrasts = [
        np.abs(pixels[y, x] - pixels[y + 7, x + 7]).sum()
        for x, y in (view.centre(*cell) for cell in np.ndindex(30, 30))
    ]
    assert min(contrasts) > 150
    view.press("+", "+")
    assert "−30" in view.texts()


def test_the_gambler_shows_every_tied_stake(viewer):
    view = viewer(gym.make("Gambler-v0"), planner="policy_iteration")
    pixels = view.press("E").pixels()
    stage = view.screen.stage

    def dots(capital):
        column = pixels[
            stage.area.top + stage.painter.top.area.bottom + 24 : stage.area.top + stage.painter.area.bottom,
            stage.area.left + round(float(stage.painter.top.x(capital))),
        ]
        inked = (column == style.INK).all(axis=1) | (column == style.LIT).all(axis=1)
        return np.count_nonzero(np.diff(inked.astype(int)) == 1)

    # From 50 only everything will do; from 51, 1 or 49; from 64, 11, 14 or 36.
    assert [dots(capital) for capital in (50, 51, 64)] == [1, 2, 3]


def test_the_robot_shows_all_its_probabilities_and_rewards(viewer):
    texts = viewer(gym.make("RecyclingRobot-v0")).texts()
    odds = [
        "p = 0.1, r = +2",
        "p = 0.4, r = −3",
        "p = 0.6, r = +2",
        "p = 0.9, r = +2",
        "p = 1",
        *["p = 1, r = +1"] * 2,
    ]
    assert sorted(text for text in texts if text.startswith("p = ")) == odds


@pytest.mark.parametrize("name", ["JacksCarRental-v0", "Racetrack-v0", "Inventory-v0", "Forest-v0"])
def test_the_mouse_finds_the_state_that_a_mark_outlines(viewer, name):
    view = viewer(gym.make(name), planner="policy_iteration")
    before = view.press("E").pixels()
    stage = view.screen.stage
    points = [
        (x, y) for x in range(100, 900, 37) for y in range(100, 700, 41) if stage.state_at((x, y)) is not None
    ]
    x, y = points[len(points) // 2]
    view.player.selected = stage.state_at((x, y))
    changed = np.argwhere((view.draw().pixels() != before).any(axis=2))
    assert np.hypot(*(changed - (y, x)).T).min() < 70


@pytest.mark.parametrize(
    "table",
    [
        {0: {0: [(1.0, 0, 0.0, True)]}},
        {0: {0: [(0.5, 0, 1.0, False), (0.25, 0, 2.0, False), (0.25, 0, 3.0, True)]}},
        {k: {0: [(1.0, min(k + 1, 4999), -1.0, k == 2000)]} for k in range(5000)},
        {
            f"a very long name for state {k}" * 3: {"go\n\x00": [(1.0, "end", 1e-9 * k, True)]}
            for k in range(30)
        },
    ],
    ids=["one terminal state", "one state", "more states than pixels, some hopeless", "awkward labels"],
)
def test_odd_models_get_a_picture_with_nothing_overlapping(viewer, table):
    view = viewer(table)
    for key in "N+VVVV":
        for (first, place), (second, other) in combinations(view.press(key).written, 2):
            assert not place.inflate(-2, -8).colliderect(other.inflate(-2, -8)), (first, second)


@pytest.mark.parametrize("size", [(100, 100), (10, 200), (400, 400)])
def test_zooming_beside_the_map_does_not_lose_it(viewer, size):
    view = viewer(gym.make("DPGrid-v0", layout="random", size=size))
    view.draw()
    area = view.screen.stage.area
    view.controls.handle(pygame.Event(pygame.MOUSEMOTION, pos=(area.right - 2, area.bottom - 2)))
    view.controls.handle(pygame.Event(pygame.MOUSEWHEEL, precise_y=17))
    stage = view.draw().pixels()[area.top : area.bottom, area.left : area.right]
    assert (stage != style.PAPER).any(axis=2).mean() > 0.35
