"""Methods × parameters × seeds, as one table."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from gym_dp.adapters.from_env import Source
from gym_dp.analysis.comparison.scoring import MEASURES, ONLY_WITH_CHECKPOINTS, Row, run_trial
from gym_dp.analysis.comparison.settings import Method, list_trials
from gym_dp.analysis.comparison.stages import Trial
from gym_dp.analysis.own.calling import with_source
from gym_dp.engine.driver.listeners import Listeners

if TYPE_CHECKING:
    import pandas as pd


def compare(
    sources: Source | str | Mapping[str, Source | str],
    methods: Method | Iterable[Method] | Mapping[str, Method],
    parameters: Mapping[str, Any] | None = None,
    *,
    seeds: int | Iterable[int] = 5,
    checkpoints: int | None = None,
    test_episodes: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Run planners and learners, and score each run against the exact answer. One row per run.

    `sources` is one problem, or a dict of them by name; an id stands for its environment. `methods` are
    functions or their names, or a dict of them by the name to show. A function may be your own
    `f(env, gamma)`, and "estimate_model" plans on a model that it estimates. In `parameters`, a list (or
    range, or array) is tried value by value and anything else is fixed; each method gets those that it takes.
    Each setting runs once for each of `seeds`, a list or a count.

    The columns are source, method, each parameter, seed, seconds, sweeps, backups, steps, mean_return,
    mean_length, start_value, value_error, rms_error, regret, test_return and error. `test_return` is the mean
    reward of `test_episodes` that the policy plays: by default 20, and only where there is no model. A run
    that fails leaves its message in `error`, and a warning. With `checkpoints=n` a run has up to n rows,
    numbered in `checkpoint`, the last at its end; `mean_rms_error` is the mean over the rows so far.

    Runs are spread by joblib over `n_jobs` processes (by default as `joblib.parallel_config` says, or else
    on all cores), or over a cluster inside `joblib.parallel_config(backend="dask")`. Only `seconds` depends
    on that.

    >>> table = compare("DPGrid-v0", ["value_iteration", "q_learning"], {"episodes": 300}, seeds=2, n_jobs=1)
    >>> table[["method", "seed", "regret"]]
                method  seed  regret
    0  value_iteration     0     0.0
    1  value_iteration     1     0.0
    2       q_learning     0     0.0
    3       q_learning     1     0.0
    """
    trials = list_trials(sources, methods, parameters or {}, seeds, checkpoints, test_episodes)
    results: dict[int, list[Row]] = {}
    with Listeners("compare", progress=progress) as listeners:
        for number, rows in _run_all(trials, n_jobs):
            results[number] = rows
            if "error" in rows[0]:
                own = getattr(trials[number].function, "function", None)
                rows[0]["error"] = with_source(rows[0]["error"], own)
            if listeners.progress_is_due():
                listeners.progress(len(results) / len(trials), f"run {len(results):,} of {len(trials):,}")
    table = _frame(trials, results, list(parameters or ()), checkpoints is not None)
    if len(failed := table.dropna(subset="error")):
        method, error = failed.iloc[0][["method", "error"]]
        warnings.warn(f"{len(failed)} of {len(trials)} runs failed, first {method}: {error}", stacklevel=2)
    return table


def _run_all(trials: list[Trial], n_jobs: int | None) -> Iterator[tuple[int, list[Row]]]:
    """Each trial's rows, in any order. A worker that is killed or crashes costs only its own run."""
    import joblib

    if n_jobs is None:
        _, configured = joblib.parallel.get_active_backend()
        n_jobs = configured or -1

    def attempt(numbers: list[int]) -> Iterator[tuple[int, list[Row]]]:
        jobs = (joblib.delayed(_numbered)(number, trials[number]) for number in numbers)
        for number, rows in joblib.Parallel(n_jobs=n_jobs, return_as="generator_unordered")(jobs):
            del waiting[number]
            yield number, rows

    waiting = dict.fromkeys(range(len(trials)))
    while waiting:
        try:
            yield from attempt(list(waiting))
        except Exception as error:
            if not _is_crash(error):
                raise
            # Any of the runs that had been handed out may be to blame, so those are tried alone.
            for number in list(waiting)[: 2 * joblib.effective_n_jobs(n_jobs)]:
                try:
                    yield from attempt([number])
                except Exception as alone:
                    if not _is_crash(alone):
                        raise
                    del waiting[number]
                    yield number, [{"error": "its worker process died"}]


def _is_crash(error: Exception) -> bool:
    return type(error).__name__ in ("TerminatedWorkerError", "KilledWorker")


def _numbered(number: int, trial: Trial) -> tuple[int, list[Row]]:
    return number, run_trial(trial)


def _frame(
    trials: list[Trial], results: dict[int, list[Row]], parameters: list[str], staged: bool
) -> pd.DataFrame:
    import pandas as pd

    measures = {name: kind for name, kind in MEASURES.items() if staged or name not in ONLY_WITH_CHECKPOINTS}
    titles = {
        name: f"{name}_option" if name in ("source", "method", *MEASURES) else name for name in parameters
    }
    rows = [
        {"source": trial.source_name, "method": trial.method_name, "seed": trial.seed}
        | {titles[name]: value for name, value in trial.shown.items()}
        | row
        for number, trial in enumerate(trials)
        for row in results[number]
    ]
    table = pd.DataFrame(rows, columns=["source", "method", *titles.values(), "seed", *measures])
    for title in titles.values():
        if all(type(row.get(title, 0)) is int for row in rows):
            table[title] = table[title].astype("Int64")
    return table.astype(measures)
