"""The racetrack as an environment."""

from __future__ import annotations

from dataclasses import replace

from gym_dp.envs.arguments import flag, given, probability
from gym_dp.envs.map_source import Map, map_document
from gym_dp.envs.racetrack.model import track_mdp
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.formats.maps.racetrack import read_track

HAIRPIN = """
    @@@@@@@@@@@@@@@@@@@@@@@@@
    @@@@@@            @@@@@@@
    @@@@                @@@@@
    @@@                  @@@@
    @@       @@@@@@       @@@
    @@      @@@@@@@@@      @@
    @      @@@@@@@@@@@     @@
    @     @@@@@@@@@@@@     @@
    @     @@@@@f  @@@      @@
    @     @@@@@f          @@@
    @     @@@@@f         @@@@
    @sssss@@@@@@@@     @@@@@@
    @@@@@@@@@@@@@@@@@@@@@@@@@
"""


class RacetrackEnv(TabularEnv):
    """`Racetrack-v0`: driving to the finish in the fewest moves (Barto, Bradtke and Singh's problem).

    `track` is a `.racetrack` file, text or a list of rows: `@` wall, `s` start, `f` finish, and anything
    else road. State 0 is "start", from which any action puts the car at rest on a random start cell. State
    1 is "finish". The others are labelled (x, y, vx, vy), from the top left. Action `a` adds
    (a // 3 - 1, a % 3 - 1) to the velocity; there is no speed limit. Every move pays -1, and a crash leads
    to "start". Leaving "start" is free unless there is a discount.

    With probability `error` (0.1) the car skids and keeps its velocity or, with `wind=True`, a gust adds
    one of the eight accelerations to the chosen one. A rule that is left out keeps the file's own value.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> gym.make("Racetrack-v0", track=["@@@", "s f", "@@@"], error=0).mdp.state_labels
    ('start', 'finish', (0, 1, -1, 0), (0, 1, 0, 0), (1, 1, 0, 0), (1, 1, 1, 0))
    """

    def __init__(
        self,
        *,
        track: Map = HAIRPIN,
        error: float | None = None,
        wind: bool | None = None,
        gamma: float | None = None,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        rules = given(
            error=None if error is None else probability("error", error),
            wind=None if wind is None else flag("wind", wind),
            gamma=gamma,
        )
        mdp = track_mdp(replace(read_track(map_document(track, "track")), **rules))
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)
