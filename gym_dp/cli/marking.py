"""`gym-dp check homework.py:function`, for one submission or a whole class."""

from __future__ import annotations

import dataclasses
import glob
import os
from functools import partial
from pathlib import Path

from gym_dp.analysis.checking.check_planner import check_planner, check_request
from gym_dp.analysis.checking.report import Report
from gym_dp.analysis.checking.time_limit import EndlessError, call_within
from gym_dp.analysis.own.calling import own_line
from gym_dp.cli import report
from gym_dp.cli.homework import file_and_function, function_named, is_homework, keeping_folder, own_mistake
from gym_dp.formats.files import check_suffix
from gym_dp.model.labels import for_output, printable, quoted

SECONDS_TO_IMPORT = 10.0
"""On top of the limit for a model, since a file may import large libraries."""


def mark(words: list[str], like: str | None, seconds: float, as_json: bool, out: Path | None = None) -> bool:
    """Print the whole report on one function, or a line for each of several. True if all are right.

    `out` is a file for the mark sheet.
    """
    like = like and like.replace("-", "_")
    check_request(like, seconds)
    if out is not None:
        _check_sheet(out)
    os.environ["MPLBACKEND"] = "agg"  # A student's plt.show() would wait for somebody to close its window.
    names = [name for word in words for name in _expanded(word)]
    is_class = names != words[:1]
    reports = {}
    for name in names:
        with keeping_folder():
            reports[name] = verdict = _marked(name, like, seconds, is_class)
        if not as_json:
            report.say(_line(name, verdict) if is_class else verdict)
    if out is not None:
        _write_sheet(reports, out)
    if as_json:
        found = [{"source": name} | dataclasses.asdict(verdict) for name, verdict in reports.items()]
        report.say_json(found if is_class else found[0])
    elif is_class:
        report.say(f"\n{sum(map(bool, reports.values()))} of {len(reports)} are right")
    return all(reports.values())


def _expanded(word: str) -> list[str]:
    """A shell does not expand `*.py:function`, since no file has that name."""
    if not is_homework(word):
        raise ValueError(f"unexpected {quoted(word)}: a function is marked on models of its own")
    file, function = file_and_function(word)
    pattern = Path(file).expanduser()
    if pattern.exists() or not glob.has_magic(file):
        return [word]
    if not (files := sorted(glob.glob(str(pattern), recursive=True))):  # noqa: PTH207
        raise ValueError(f"no file matches {file}")
    return [f"{found}:{function}".removesuffix(":") for found in files]


def _line(name: str, verdict: Report) -> str:
    slip = f"  Likely slip: {verdict.slip}" * bool(verdict.slip)
    line = f"{'right' if verdict else 'wrong'}  {file_and_function(name)[0]}: {verdict.summary}{slip}"
    return for_output(printable(line))


def _check_sheet(target: Path) -> None:
    check_suffix(target, report.TABLE_TARGETS)
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {target}: there is no folder {target.parent}")


def _write_sheet(reports: dict[str, Report], target: Path) -> None:
    import pandas as pd

    rows = [(*file_and_function(name), one.ok, one.summary, one.slip or "") for name, one in reports.items()]
    report.write_runs(pd.DataFrame(rows, columns=["file", "function", "ok", "summary", "slip"]), target)


def _marked(name: str, like: str | None, seconds: float, is_class: bool) -> Report:
    try:
        function = call_within(seconds + SECONDS_TO_IMPORT, partial(function_named, name))
    except EndlessError as error:
        return Report(False, f"the file does not end when it is imported: it was at {own_line(error.frames)}")
    except Exception as error:
        if not (mistake := own_mistake(error)) and not is_class:
            raise
        return Report(False, f"the file cannot be used: {mistake or error}")
    return check_planner(function, like, seconds=seconds)
