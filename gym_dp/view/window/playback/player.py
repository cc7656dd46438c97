"""The state of the viewer, and everything that can be done to it. It knows nothing of pixels or keys."""

from __future__ import annotations

import math
from dataclasses import replace
from numbers import Real
from typing import Literal

from gym_dp.adapters.copies import copy_of
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import GridLayout
from gym_dp.simulation.agents import horizon_of
from gym_dp.view.pictures.scene import Scene, View
from gym_dp.view.window.playback.editor import Editor, next_in
from gym_dp.view.window.playback.episode import Episode
from gym_dp.view.window.playback.planners import RATES, TOUR, Planner, Variant, planner_named
from gym_dp.view.window.playback.planning import Planning
from gym_dp.view.window.playback.subject import Subject
from gym_dp.view.window.playback.visits import Visits

SPEEDS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0, 1024.0)
MOVES_PER_SECOND = 2.5
STEPS_PER_SECOND = 1.5
UPDATES_PER_SECOND = 0.5
SECONDS_BETWEEN_EPISODES = 1.2


class Player:
    def __init__(
        self, subject: Subject, planner: Planner | None, every: str, view: View, seed: int | None
    ) -> None:
        self.subject, self.every, self.view = subject, every, view
        self.phase: Literal["planning", "playing"] = "playing" if planner is None else "planning"
        self.paused = self.driving = False
        self.speed = 1.0
        self.selected: int | None = None
        self.notice = ""
        self.episodes = 0
        self.editor = Editor(subject)
        self.planning: Planning | None = None
        self.episode: Episode | None = None
        self._first = self._variant = Variant.of(planner or planner_named(TOUR[0]))
        self._seed = seed
        self._unplayed = None
        """The environment in which a learner learns, apart from the one in which the agent plays."""
        if planner is not None and (
            not subject.plannable or (self._variant.wants_environment and subject.is_numbered_alike)
        ):
            try:
                self._unplayed = copy_of(subject.env)
            except TypeError:
                if not subject.plannable:
                    raise
        self._owed = 0.0
        """The steps that are due while planning; the seconds waited since an episode ended."""
        self._visits = Visits()
        self._shown: tuple[tuple[object, ...], Scene | None] = (), None
        if planner is None:
            self._new_episode()
        else:
            self._new_planning()

    @property
    def plans(self) -> Planning | None:
        """The planning, if that is the phase on show."""
        return self.planning if self.phase == "planning" else None

    @property
    def plays(self) -> Episode | None:
        return self.episode if self.phase == "playing" else None

    @property
    def can_plan(self) -> bool:
        return self.subject.plannable or self.planning is not None

    @property
    def shows_moves(self) -> bool:
        """Whether a learner is being watched a move at a time."""
        return self.plans is not None and self._variant.learns and self.every == "backup"

    @property
    def speed_for_size(self) -> float:
        """On a large grid the agent moves faster, so that an episode takes no longer to watch."""
        layout = getattr(self.subject.mdp, "layout", None)
        return max(1.0, sum(layout.cells.shape) / 24) if isinstance(layout, GridLayout) else 1.0

    @property
    def scene(self) -> Scene | None:
        """What to draw. It stays the same object until something in it changes."""
        base, visits = self._base_scene(), self._visits.counts
        usual = self.planning.usual if self.planning and (self.plans or not self.subject.brought) else None
        if base is not None and (key := (base, self.view, id(visits), usual)) != self._shown[0]:
            self._shown = key, base.showing(self.view, visits, usual=usual)
        return self._shown[1]

    def _base_scene(self) -> Scene | None:
        return (self.plans or self.plays or self.subject).scene

    def tick(self, seconds: float) -> None:
        """Let time pass."""
        self._collect()
        if self.plans is not None:
            self._plan(self.plans, seconds)
        elif self.plays is not None:
            self._play(self.plays, seconds)

    def _plan(self, planning: Planning, seconds: float) -> None:
        timeline = planning.timeline
        # The first steps are the ones to study, so the pace rises with the count. A walk keeps its pace.
        pace = self.speed * (
            UPDATES_PER_SECOND if self.shows_moves else STEPS_PER_SECOND * (1 + timeline.position / 8)
        )
        planning.progress = min(
            1.0, planning.progress + seconds * (4.0 if self.paused else max(3.0, 2 * pace))
        )
        if self.paused:
            return
        self._owed += seconds * pace
        if timeline.wanted > timeline.position or timeline.at_end:
            self._owed = min(self._owed, max(1.0, pace / 10))
        elif self._owed >= 1:
            timeline.seek(timeline.position + int(self._owed))
            planning.progress, self._owed = float(pace > 10), self._owed % 1

    def _play(self, episode: Episode, seconds: float) -> None:
        waits = self.paused or self.driving
        episode.progress += seconds * (6.0 if waits else self.speed * MOVES_PER_SECOND * self.speed_for_size)
        while episode.progress >= 1 and not (waits or episode.over):
            spare = episode.progress - 1
            episode.move()
            episode.progress = spare
        episode.progress = min(episode.progress, 1.0)
        if episode.over and episode.progress == 1 and not waits:
            self._owed += seconds * max(1.0, self.speed)
            if self._owed > SECONDS_BETWEEN_EPISODES:
                self._new_episode()

    def settle(self) -> None:
        """Wait for all work in the background, and raise what the planner raised."""
        while self.editor.work.busy:
            self._collect(wait=True)
        if self.plans is not None:
            self.plans.timeline.wait()
            self.plans.progress = 1.0
            if error := self.plans.timeline.error:
                raise error
        self._collect(wait=True)

    def _collect(self, wait: bool = False) -> None:
        try:
            if (edited := self.editor.poll(wait)) is not None:
                self._adopt(edited)
        except ModelError as error:
            self.notice = f"Taken back: {error}"
        scene = self._base_scene()
        if self.view == "visits" and scene is not None and (scene.has_actions or self.plays):
            timed = self.subject.agent if self.plays and horizon_of(self.subject.agent) else None
            try:
                self._visits.follow(scene, timed, self.subject, wait)
            except ValueError as error:
                self.notice = f"No expected visits: {error}"

    def _adopt(self, subject: Subject) -> None:
        """Carry on with an edited model: the agent from where it stands, a planner from its end.

        A learner learns again for as many episodes.
        """
        episode, mdp = self.plays, subject.mdp
        assert mdp is not None
        self.subject, self.notice = subject, ""
        if self.editor.draft.grid is not None:
            self._unplayed = None
        if episode is None:
            self._new_planning(self.plans.place if self.plans and self.plans.learns else math.inf)
            return
        self._drop_planning()
        here = None if episode.over or self.editor.draft.grid is None else episode.state
        self._new_episode(
            None if here is None or mdp.terminal[here] or self.editor.brush == "start" else here
        )

    def _new_episode(self, start: int | None = None) -> None:
        self.episode = Episode(
            self.subject, None if self._seed is None else self._seed + self.episodes, start
        )
        self.episodes += 1
        self._owed = 0.0

    def _new_planning(self, rounds: float = 0) -> Planning:
        self._drop_planning()
        subject = self.subject
        assert subject.mdp is not None
        by_model = self._unplayed is None or (subject.plannable and not self._variant.wants_environment)
        source = subject.mdp if by_model else self._unplayed
        if self._variant.learns and math.isinf(rounds):
            self.every = "sweep"  # Move by move, the end would be far off.
        self.planning = Planning(self._variant, source, subject, self.every, self._seed or 0)
        self.planning.timeline.seek_round(rounds)
        self._owed = 0.0
        return self.planning

    def _drop_planning(self, patience: float = 0.0) -> None:
        if self.planning is not None:
            self.planning.timeline.close(patience)
            self.planning = None

    def close(self) -> None:
        self._drop_planning(patience=0.5)

    def switch_phase(self) -> None:
        """What then plays is the plan as far as it has got, unless the user brought an agent."""
        self.paused = self.driving = False
        if self.plans is None:
            self.phase = "planning"
            self.planning = self.planning or self._new_planning()
            return
        scene, timeline = self.plans.scene, self.plans.timeline
        timeline.seek(timeline.position)
        begun = timeline.position > 0 or timeline.at_end or self.subject.agent is None
        if begun and scene.policy is not None and not self.subject.brought:
            place = (
                f"episode {self.plans.place + 1:,}" if self.plans.learns else f"step {timeline.position:,}"
            )
            unfinished = "" if timeline.solution else f", unfinished at {place}"
            agent, caption = timeline.solution or scene.policy, self.plans.title + unfinished
            self.subject = replace(self.subject, agent=agent, scene=scene, caption=caption)
        if self.subject.agent is not None:
            self.phase = "playing"
            self._new_episode()

    def toggle_pause(self) -> None:
        self.paused, self.driving = not (self.paused or self.driving), False
        if self.plans is not None:
            timeline, self._owed = self.plans.timeline, 0.0
            if timeline.at_end:
                self.paused = False
            timeline.seek(0 if timeline.at_end else timeline.position)

    def step(self, direction: int = 1) -> None:
        self.paused = True
        if self.plans is not None:
            timeline = self.plans.timeline
            timeline.seek((timeline.position if math.isinf(timeline.wanted) else timeline.wanted) + direction)
            self.plans.progress = float(direction < 0)
        elif self.plays is not None and self.plays.over:
            self._new_episode()
        elif self.plays is not None:
            self.plays.move()

    def restart(self) -> None:
        self._owed = 0.0
        if self.plans is not None:
            self.plans.timeline.seek(0)
        else:
            self._new_episode()

    def finish(self) -> None:
        if self.shows_moves:
            self._new_planning(math.inf)
        elif self.plans is not None:
            self.plans.timeline.finish()

    def change_speed(self, direction: int) -> None:
        self.speed = next_in(SPEEDS, self.speed, direction)

    def toggle_grain(self) -> None:
        """A planner starts again. A learner carries on from the start of its episode."""
        self.every = "backup" if self.every == "sweep" else "sweep"
        place = self.plans.place if self.plans and self._variant.learns else 0
        self.speed = 1.0 if self._variant.learns else self.speed
        self._new_planning(0 if math.isinf(place) else place)

    def change_option(self, name: str, value: object) -> None:
        """Run again for as many sweeps or episodes, so that the difference shows."""
        self._variant = self._variant.with_option(name, value)
        self._new_planning(self.plans.place if self.plans else 0)

    def change_rate(self, name: str, direction: int) -> None:
        """From a schedule, either key leads to the usual constant."""
        rate = self._variant.setting(name)
        self.change_option(
            name, next_in(RATES[name], float(rate), direction) if isinstance(rate, Real) else 0.1
        )

    def next_planner(self) -> None:
        """The tour comes back to the planner or learner that the window opened on."""
        tour = [Variant(planner_named(name)) for name in TOUR]
        if self._first.function not in [variant.function for variant in tour]:
            tour.append(self._first)
        functions = [variant.function for variant in tour]
        self._variant = tour[(functions.index(self._variant.function) + 1) % len(tour)]
        self.every = "sweep" if self.plans and self.plans.learns else self.every
        self._new_planning()

    def save_map(self) -> None:
        try:
            self.notice = f"Saved {self.editor.save()}"
        except OSError as error:
            self.notice = f"The map was not saved: {error}"

    def drive(self, down: int, right: int) -> None:
        self.driving, self.paused = True, False
        if self.plays is not None and not self.plays.over:
            self.plays.drive(down, right)
        else:
            self._new_episode()
