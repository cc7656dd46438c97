"""Keys and the mouse, and the loop that serves them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from gym_dp.model.layout import GridLayout
from gym_dp.view.pictures.scene import VIEWS
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.pictures.style import number
from gym_dp.view.window.camera import Camera
from gym_dp.view.window.canvas import pygame
from gym_dp.view.window.display import Window, asks_to_close
from gym_dp.view.window.playback.planners import SYMBOLS
from gym_dp.view.window.screen import Command, Screen
from gym_dp.view.window.stage import Stage

FRAMES_PER_SECOND = 60
BRUSH_KEYS = {"1": None, "2": "wall", "3": "penalty", "4": "goal", "5": "start", "6": "floor"}
RATE_KEYS = {"alpha": "DF", "epsilon": "XC"}
ARROWS = {"←": (0, -1), "↑": (-1, 0), "↓": (1, 0), "→": (0, 1)}
KEY_CAPS = {
    pygame.K_TAB: "Tab",
    pygame.K_SPACE: "Space",
    pygame.K_LEFT: "←",
    pygame.K_UP: "↑",
    pygame.K_DOWN: "↓",
    pygame.K_RIGHT: "→",
    pygame.K_END: "E",
    pygame.K_HOME: "R",
}
LETTER_CAPS = {"=": "+", "-": "−"}


def _dial(keys: str, change: Callable[[int], None], text: str) -> Command:
    """The first key lowers something, and the second raises it."""
    return Command({keys[0]: partial(change, -1), keys[1]: partial(change, 1)}, text)


class Controls:
    def __init__(self, screen: Screen) -> None:
        self.screen, self.player = screen, screen.player
        self.open = True
        self._mouse: Point = (0, 0)
        self._pressed_at: Point | None = None
        self._dragged = self._painting = False

    def run(self, window: Window) -> None:
        """Serve the window until it is closed.

        A planner that refuses to start ends it at once. A user's own function that fails later has its error
        shown, and raised once the window is closed.
        """
        player, first = self.player, self.player.plans
        while self.open:
            seconds = window.show(self.screen.draw(window.size, self.commands()), FRAMES_PER_SECOND)
            for event in window.events():
                self.handle(event)
            player.tick(min(seconds, 0.1))
            if first and first is player.plans and not first.timeline.step and first.timeline.error:
                raise first.timeline.error
        last = player.plans
        if last and last.variant.is_own and last.timeline.error:
            raise last.timeline.error

    def commands(self) -> list[list[Command]]:
        """What can be done just now. The keys on screen and the keys that work are this one list."""
        return [self._time_commands(), self._view_commands(), self._setting_commands(), self._map_commands()]

    def _time_commands(self) -> list[Command]:
        player = self.player
        rests = player.paused or player.driving or (player.plans is not None and player.plans.timeline.at_end)
        commands = [Command({"Space": player.toggle_pause}, "run" if rests else "pause")]
        if player.can_plan:
            commands.insert(
                0, Command({"Tab": player.switch_phase}, "play it" if player.plans else "plan", True)
            )
        if player.plans is not None:
            commands += [
                Command({"←": partial(player.step, -1), "→": player.step}, "step"),
                Command({"R": player.restart}, "rewind"),
                Command({"E": player.finish}, "end"),
            ]
            fine = "move" if player.plans.learns else "backup"
            grain = fine if player.every == "sweep" else player.plans.round_phase
            if not player.plans.variant.is_own:
                commands.append(Command({"B": player.toggle_grain}, f"by {grain}"))
            if player.subject.plannable:
                commands.append(Command({"P": player.next_planner}, "next planner"))
        else:
            on_grid = isinstance(getattr(player.subject.mdp, "layout", None), GridLayout)
            arrows = {cap: partial(player.drive, *way) for cap, way in ARROWS.items()}
            commands += [Command({"N": player.step}, "step"), Command({"R": player.restart}, "restart")]
            if player.plays and player.plays.offers:
                commands.append(
                    Command({**arrows}, "drive" if on_grid else "drive: sideways picks, up takes")
                )
        return [*commands, _dial(",.", player.change_speed, f"speed ×{player.speed:g}")]

    def _view_commands(self) -> list[Command]:
        commands = []
        if self.screen.stage is not None:
            further, closer = (partial(self._zoom, factor) for factor in (1 / 1.5, 1.5))
            commands += [
                Command({"V": self._next_view}, f"view: {VIEWS[self.player.view]}"),
                Command({"−": further, "+": closer, "0": self._show_all}, "zoom (or wheel; drag pans)"),
            ]
            painter = self.screen.stage.painter
            page, pages = painter.page
            commands += [_dial("[]", painter.turn, f"page {page + 1:,} of {pages:,}")] * (pages > 1)
        close = partial(setattr, self, "open", False)
        return [
            *commands,
            Command({"O": self.screen.save_picture}, "screenshot"),
            Command({"Esc": close}, "close"),
        ]

    def _setting_commands(self) -> list[Command]:
        player, editor, commands = self.player, self.player.editor, []
        if player.subject.plannable and not player.subject.event_rate:
            commands.append(_dial("GH", editor.change_gamma, f"γ {editor.draft.gamma:g}"))
        if (grid := editor.draft.grid) is not None:
            reward = editor.cell_reward(player.selected)
            commands += [
                _dial("KL", editor.change_slip, f"slip {grid.slip:g}"),
                _dial("TY", editor.change_step_reward, f"step reward {number(grid.step_reward)}"),
                _dial(
                    "UI",
                    self._change_cell_reward,
                    f"cell's reward {'' if reward is None else number(reward)}",
                ),
            ]
        if player.plans is not None:
            variant = player.plans.variant
            if method := variant.other_method:
                commands.append(
                    Command({"M": partial(player.change_option, "method", method)}, f"to {method}")
                )
            commands += [
                _dial(
                    RATE_KEYS[name],
                    partial(player.change_rate, name),
                    f"{SYMBOLS[name]} {variant.rate_text(name)}",
                )
                for name in variant.rates
            ]
        return commands

    def _change_cell_reward(self, direction: int) -> None:
        player = self.player
        if player.selected is None or player.editor.cell_reward(player.selected) is None:
            player.editor.brush = None
            player.notice = "First click a cell that is neither a wall nor the start."
        else:
            player.editor.change_cell_reward(player.selected, direction)

    def _map_commands(self) -> list[Command]:
        editor = self.player.editor
        if editor.draft.grid is None:
            return []
        brushes = [
            Command({key: partial(setattr, editor, "brush", brush)}, brush or "select", editor.brush == brush)
            for key, brush in BRUSH_KEYS.items()
        ]
        return [
            *brushes,
            Command({"Z": editor.undo}, "undo"),
            Command({"S": self.player.save_map}, "save the map"),
        ]

    def handle(self, event: pygame.Event) -> None:
        if asks_to_close(event):
            self.open = False
        elif event.type == pygame.KEYDOWN:
            self.press(KEY_CAPS.get(event.key) or LETTER_CAPS.get(event.unicode, event.unicode.upper()))
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            self._button_down(event.pos, event.button == pygame.BUTTON_LEFT)
        elif event.type == pygame.MOUSEMOTION:
            self._move(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            self._button_up(event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            self._zoom(1.25**event.precise_y, self._mouse)

    def press(self, cap: str) -> None:
        for group in self.commands():
            for command in group:
                if cap in command.keys:
                    self.player.notice = ""
                    command.keys[cap]()

    def _button_down(self, point: Point, left: bool) -> None:
        self._mouse, self.player.notice = point, ""
        for area, action in self.screen.buttons:
            if left and area.collidepoint(point):
                action()
                return
        if (stage := self.screen.stage) is None or not stage.area.collidepoint(point):
            return
        self._pressed_at, self._dragged, self._painting = point, False, False
        if left and self.player.editor.brush is not None and (cells := self._cells(point, point)):
            self._painting = True
            self.player.editor.begin_stroke(*cells[0])

    def _move(self, point: Point) -> None:
        before, self._mouse = self._mouse, point
        if self._pressed_at is None or (stage := self.screen.stage) is None:
            return
        self._dragged |= np.hypot(*np.subtract(point, self._pressed_at)) > 4
        if self._painting:
            self.player.editor.paint(self._cells(before, point))
        elif self._dragged:
            right, down = (np.subtract(point, before) / stage.area.size).tolist()
            self._look(stage, self.screen.camera.panned(right, down))

    def _button_up(self, point: Point) -> None:
        if self._pressed_at is not None and not (self._painting or self._dragged) and self.screen.stage:
            state = self.screen.stage.state_at(point)
            self.player.selected = None if state == self.player.selected else state
        self._pressed_at = None

    def _cells(self, begin: Point, end: Point) -> list[tuple[int, int]]:
        """Every cell along a stroke, however fast the mouse moved."""
        stage, grid = self.screen.stage, self.player.editor.draft.grid
        assert stage is not None and grid is not None
        points = np.linspace(begin, end, 1 + 2 * int(np.abs(np.subtract(end, begin)).max()))
        states = dict.fromkeys(stage.state_at(point) for point in points.tolist())
        return [divmod(state, grid.cells.shape[1]) for state in states if state is not None]

    def _zoom(self, factor: float, at: Point | None = None) -> None:
        if (stage := self.screen.stage) is not None and stage.area.collidepoint(at or stage.area.center):
            x, y = (np.subtract(at or stage.area.center, stage.area.topleft) / stage.area.size).tolist()
            self._look(stage, self.screen.camera.zoomed(factor, stage.painter.most_zoom, (x, y)))

    def _look(self, stage: Stage, camera: Camera) -> None:
        self.screen.camera = camera.kept_on(stage.painter.aspect * stage.area.height / stage.area.width)

    def _show_all(self) -> None:
        self.screen.camera = Camera()

    def _next_view(self) -> None:
        assert self.screen.stage is not None
        views = [view for view in VIEWS if view != "q" or self.screen.stage.painter.draws_q_values]
        self.player.view = views[(views.index(self.player.view) + 1) % len(views)]
