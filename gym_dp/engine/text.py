"""A solution as text, short however large the model is."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.engine.forward import Within, within
from gym_dp.model.labels import for_output, printable
from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.outline import Outline, counted

if TYPE_CHECKING:
    from gym_dp.engine.solution import Solution

MOST_ROWS = 40
MOST_GRID_COLUMNS = 14
MOST_ARROW_COLUMNS = 100
MOST_TIES = 4
NEGLIGIBLE = 0.01
"""A softmax takes every action, so those below this share of the likeliest are not shown."""
MOST_WORK = 3e8
"""How many outcomes a summary may sweep to find the return within a step limit."""

ARROWS = dict(
    zip(
        [(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1), (0, 0)],
        "↑→↓←↗↘↙↖·",
        strict=True,
    )
)
MARKS = {
    Cell.WALL: "#",
    Cell.TERMINAL: "T",
    Cell.HOLE: "H",
    Cell.CLIFF: "C",
    Cell.EXIT: "exit",
    Cell.JUMP: "jump",
}


def describe(solution: Solution) -> str:
    layout = solution.mdp.layout
    body = (
        _grid(solution, layout.holding(solution.mdp.n_states))
        if isinstance(layout, GridLayout)
        else _table(solution)
    )
    return for_output(f"{body}\n\n{summary(solution)}")


def summary(solution: Solution) -> str:
    """What ran, what it found, what is proven, and the work done."""
    title, rate = f"{solution.method}, gamma {solution.gamma:.15g}", getattr(solution.mdp, "event_rate", None)
    if solution.criterion == "average":
        title = f"{solution.method}, average per {'step' if rate is None else 'unit of time'}"
    elif rate is not None:
        title = f"{solution.method}, discount rate {rate * (1 / solution.gamma - 1):.6g}"
    if solution.horizon is not None:
        title += (
            f", {solution.horizon:,} periods" if solution.by_period else f", horizon {solution.horizon:,}"
        )
    if solution.temperature is not None:
        title += f", temperature {solution.temperature:g}"
    if solution.error_bound == np.inf:
        proven = "no error bound"
    else:
        proven = f"error at most {solution.start_error:.2g}"
        if not solution.covered.all():
            proven += f" on {solution.covered.sum():,} of {counted(len(solution.values), 'state')}"
    if not solution.converged and not solution.episodes:
        proven += ", NOT CONVERGED"
    work = [
        (solution.episodes, "episode"),
        (solution.sweeps, solution.sweep_name),
        (solution.improvements, "improvement"),
        (solution.backups, "backup"),
    ]
    done = [*(counted(*item) for item in work if item[0]), f"{solution.seconds:.3g} s"]
    lines = [title, f"start {solution.value_name} {solution.start_value:.7g}, {proven}", ", ".join(done)]
    if solution.mdp.signed(solution.start_value) == -np.inf and not solution.is_evaluation:
        lines.append(
            'an episode may go on costing for ever; use a discount, a horizon or criterion="average"'
        )
    for name, most in (solution.limits or {}).items():
        assert solution.measure_totals is not None and solution.shadow_prices is not None
        used, price = solution.measure_totals[name], solution.shadow_prices[name]
        lines.append(f"{printable(name)} {used:.7g} of at most {most:.7g}; one more is worth {price:.7g}")
    if (samples := solution.mdp.start_samples) and solution.error_bound < np.inf:
        lines.append(
            f"the start is estimated from {samples:,} calls of reset, so that error is 99.9% sure; "
            f"each state's value is within {solution.error_bound:.2g}"
        )
    if (
        solution.step_limit is not None
        and solution.converged
        and solution.policies is None
        and not solution.temperature
    ):
        limited = within(
            solution.mdp.known().replace(gamma=solution.gamma),
            [solution.policy],
            solution.step_limit,
            MOST_WORK / 10,
        )
        if limited and not np.isclose(
            limited.expected_return, solution.mdp.signed(solution.start_value), 1e-4, solution.tol * 2
        ):
            lines.append(within_limit(solution.step_limit, limited, solution.mdp))
    return "\n".join(lines)


def within_limit(limit: int, limited: Within | None, mdp: Outline | None = None) -> str:
    name, sign = ("cost", -1) if mdp is not None and mdp.minimize else ("return", 1)
    found = (
        f"is {sign * limited.expected_return:.7g}" if limited else f"takes long to find: pass horizon={limit}"
    )
    return f"within the environment's limit of {limit:,} steps, the {name} {found}"


def _name(mdp: Outline, state: int) -> str:
    return printable(mdp.state_names.label(state))


def _numbers(values: np.ndarray) -> list[str]:
    """In one format, with about four digits for the largest and no needless zeros."""
    finite = values[np.isfinite(values)]
    size = float(np.abs(finite).max(initial=0.0))
    if size >= 1e9 or 0 < size < 1e-3:
        return [f"{value:.3e}" for value in values]
    decimals = 3 if size < 100 else 2 if size < 1e4 else 1
    if np.allclose(finite, np.round(finite), rtol=0, atol=1e-5):
        decimals = 0
    return [f"{value:.{decimals}f}" for value in np.round(values, decimals) + 0.0]


def _shown_actions(solution: Solution, state: int) -> list[int]:
    """The policy's own action first, then those that tie with it. None where acting makes no difference."""
    if solution.mdp.terminal[state] or solution.mdp.signed(solution.values[state]) == -np.inf:
        return []
    if not solution.covered[state]:
        return []
    if solution.policy.ndim == 2:
        chances = solution.policy[state]
        taken = np.flatnonzero(chances > (NEGLIGIBLE * chances.max() if solution.temperature else 0.0))
        return list(taken[np.argsort(-chances[taken], kind="stable")].tolist())
    own = int(solution.policy[state])
    if solution.is_evaluation or solution.criterion == "average" or not solution.covered.all():
        return [own]
    return [own, *(action for action in solution.tied_actions(state) if action != own)]


def _aligned(cells: list[list[str]]) -> str:
    width = max(len(cell) for row in cells for cell in row)
    return "\n".join(("  " if width > 1 else " ").join(cell.rjust(width) for cell in row) for row in cells)


def _grid(solution: Solution, layout: GridLayout) -> str:
    height, width = layout.cells.shape
    rows, columns = min(height, MOST_ROWS), min(width, MOST_GRID_COLUMNS)
    states = np.arange(rows)[:, None] * width + np.arange(min(width, MOST_ARROW_COLUMNS // 2))

    def arrows(state: int) -> str:
        mark = MARKS.get(Cell(int(layout.cells.flat[state])))
        actions = [] if mark else _shown_actions(solution, state)
        shown = sorted(actions) if width == columns else actions[:1]
        text = mark or "".join(ARROWS.get(layout.moves[action], "?") for action in shown) or "x"
        return text if width == columns else text[0]

    corner = states[:, :columns]
    numbers = np.array(_numbers(solution.values.take(corner.ravel(), mode="clip")), object).reshape(
        corner.shape
    )
    numbers[layout.cells[:rows, :columns] == Cell.WALL] = "#"
    parts = [
        (f"{solution.value_name}s", numbers.tolist()),
        ("policy", [[arrows(state) for state in row] for row in states]),
    ]
    titled = []
    for title, cells in parts:
        cut = (rows, len(cells[0])) != (height, width)
        note = f" (top left {rows}×{len(cells[0])} of {height}×{width})" if cut else ""
        titled.append(f"{title}{note}\n{_aligned(cells)}")
    return "\n\n".join(titled)


def _table(solution: Solution) -> str:
    mdp, n_states = solution.mdp, len(solution.values)
    cut = n_states > MOST_ROWS
    states = [*range(MOST_ROWS // 2), *range(n_states - 5, n_states)] if cut else list(range(n_states))

    def actions(state: int) -> str:
        shown = _shown_actions(solution, state)
        names = [printable(mdp.action_names.label(action)) for action in shown[:MOST_TIES]]
        if solution.policy.ndim == 2:
            names = [
                f"{name} {solution.policy[state, at]:.3g}" for name, at in zip(names, shown, strict=False)
            ]
        return ", ".join(names) + (f", and {len(shown) - MOST_TIES} more" if shown[MOST_TIES:] else "") or "-"

    names = ["state", *(_name(mdp, state) for state in states)]
    values = [solution.value_name, *_numbers(solution.values[states])]
    name_width, value_width = max(map(len, names)), max(map(len, values))
    if solution.relative_values is not None:
        relative = ["relative value", *_numbers(solution.relative_values[states])]
        width = max(map(len, relative))
        values = [f"{value}  {other:>{width}}" for value, other in zip(values, relative, strict=True)]
        value_width += 2 + width
    lines = [
        f"{name:<{name_width}}  {value:>{value_width}}  {action}"
        for name, value, action in zip(names, values, ["action", *map(actions, states)], strict=True)
    ]
    if cut:
        lines.insert(MOST_ROWS // 2 + 1, f"... {n_states - len(states):,} more; to_frame() has them all")
    return "\n".join(lines)
