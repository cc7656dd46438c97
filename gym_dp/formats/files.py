"""Choosing a reader or a writer by the end of a file's name."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gym_dp.formats.tables.headings import REQUIRED, Chosen, Measures, positions
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import suggestion
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import checked_gamma
from gym_dp.model.signatures import signature_of
from gym_dp.model.start import Start

if TYPE_CHECKING:
    from gym_dp.engine.solution import Solution
    from gym_dp.formats.tables.table import Table

MODEL_SUFFIXES = (".npz", ".csv", ".tsv")
SOLUTION_SUFFIXES = (*MODEL_SUFFIXES, ".xlsx", ".html")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")


def _text_table(
    path: Path, chosen: Chosen, /, decimal: str | None = None, encoding: str = "utf-8-sig"
) -> Table:
    from gym_dp.formats.tables.read_csv import read_csv

    return read_csv(path, chosen, decimal, encoding)


def _sheet_table(
    path: Path, chosen: Chosen, /, sheet: str | int | None = None, decimal: str | None = None
) -> Table:
    from gym_dp.formats.tables.read_workbook import read_workbook

    return read_workbook(path, chosen, sheet, decimal)


_TABLES: dict[str, Callable[..., Table]] = {
    ".csv": _text_table,
    ".tsv": _text_table,
    ".xlsx": _sheet_table,
    ".xlsm": _sheet_table,
}
TABLE_SUFFIXES = tuple(_TABLES)


def read_table(
    path: str | os.PathLike[str], chosen: Chosen, options: dict[str, Any], also: tuple[str, ...] = ()
) -> Table:
    """The cells of the table in a file. `also` are further options that the caller takes."""
    file = _existing(path)
    if (reader := (_TABLES | {".txt": _text_table}).get(file.suffix.lower())) is None:
        raise ModelError(f"{file}: the name of a table must end in one of {', '.join(_TABLES)}")
    _check_names(["columns", *also, *list(signature_of(reader).parameters)[2:]], file, options)
    if options.get("decimal") not in (None, ".", ","):
        raise ValueError(f'decimal is {options["decimal"]!r}, but must be "." or ","')
    return reader(file, chosen, **options)


def _read_transitions(
    path: Path,
    *,
    gamma: float | None = None,
    columns: Chosen | None = None,
    normalize: bool = False,
    minimize: bool | None = None,
    measures: Measures = (),
    discount_rate: float | None = None,
    **options: Any,
) -> MDP:
    from gym_dp.formats.tables.transitions import model_of

    table = read_table(path, columns or {}, options, ("normalize", "minimize", "measures", "discount_rate"))
    if discount_rate is not None:
        from gym_dp.formats.tables.rates import model_of_rates

        if normalize or measures:
            raise TypeError(
                "a table of rates takes neither normalize nor measures; mdp.replace adds measures"
            )
        return model_of_rates(table, columns or {}, discount_rate, minimize).replace(gamma=gamma)
    return model_of(table, columns or {}, normalize, minimize, measures, gamma)


def _read_archive(path: Path) -> MDP | Solution:
    from gym_dp.formats.saved.npz import read_npz

    return read_npz(path)


_READERS: dict[str, Callable[..., Any]] = {**dict.fromkeys(_TABLES, _read_transitions), ".npz": _read_archive}


def register_reader(suffix: str, reader: Callable[..., MDP]) -> None:
    """Have `load` call `reader(path, **options)` for names that end in `suffix`, such as ".map".

    `path` is a `Path`. `load` applies `gamma` and `start` itself, unless the reader names them.
    """
    _READERS[suffix.lower()] = reader


def load(
    path: str | os.PathLike[str], *, gamma: float | None = None, start: Start | None = None, **options: Any
) -> Any:
    """Read the model in a transition table, a map or a track, or the model or solution in a `.npz`.

    The end of the name says which it is. A table (`.csv`, `.tsv`) takes `normalize=`, `decimal=`,
    `encoding=` and, for headings of its own, `columns={"state": "from", ...}`; a workbook (`.xlsx`) takes
    `sheet=` in place of `encoding=`. A map or a track takes the arguments of its environment.

    A table's `cost` is minimised if it has no `reward`, and so is its `reward` with `minimize=True`.
    `measures=["spend"]` keeps further columns, and `measures={"spend": "Parts ($)"}` renames them too. With
    `discount_rate=`, it is a table of rates.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table = pathlib.Path(folder, "coin.csv")
    ...     _ = table.write_text("state,action,next_state,probability,reward\\nidle,toss,idle,1,0.5")
    ...     load(table, gamma=0.9)
    <MDP: 1 state, 1 action, 1 transition, gamma 0.9>
    """
    if gamma is not None:
        checked_gamma(gamma)
    file = _existing(path)
    suffix = file.suffix.lower()
    if suffix not in _READERS:
        raise ModelError(f"{file}: the name must end in one of {', '.join(_READERS)}, to tell the format")
    if suffix == ".txt" and ("columns" in options or _names_columns(file)):
        suffix = ".tsv"  # Excel gives a table with tabs such a name.
    check_options(_READERS[suffix], file, options)
    common: dict[str, Any] = {"gamma": gamma, "start": start}
    named = common.keys() & signature_of(_READERS[suffix]).parameters
    try:
        loaded = _READERS[suffix](file, **options, **{name: common.pop(name) for name in named})
    except MemoryError:
        raise ModelError(f"{file} does not fit in the memory that is free") from None
    if all(value is None for value in common.values()):
        return loaded
    if not isinstance(loaded, MDP):
        raise ModelError(f"{file} holds a solution, whose gamma and start are fixed; its model is .mdp")
    return loaded.replace(**common)


def _existing(path: str | os.PathLike[str]) -> Path:
    file = Path(path).expanduser()
    if not file.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(file))
    if not file.is_file():
        raise ModelError(f"{file} is not a file")
    if file.suffix.lower() in _OTHER_WORKBOOKS:
        raise ModelError(f'{file} is a kind of workbook that cannot be read: save it as .xlsx or "CSV UTF-8"')
    return file


def _names_columns(path: Path) -> bool:
    with path.open("rb") as file:
        top = file.read(10_000).replace(b"\0", b"").decode(errors="ignore")
    named = (positions(re.split("[,;\t|]", line), {}).keys() for line in top.splitlines())
    return any(names >= set(REQUIRED[:3]) for names in named)


def check_options(reader: Callable[..., Any], path: Path, options: dict[str, Any]) -> None:
    """Refuse an option that is none of the parameters after the reader's first."""
    parameters = list(signature_of(reader).parameters.values())[1:]
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    _check_names([parameter.name for parameter in parameters], path, options)


def _check_names(own: list[str], path: Path, options: dict[str, Any]) -> None:
    known = list(dict.fromkeys(["gamma", "start", *own]))
    for name in options:
        if name not in known:
            hint = suggestion(name, known) or f"; it takes {', '.join(known)}"
            raise TypeError(f'a {path.suffix} file takes no option "{name}"{hint}')


def check_suffix(path: str | os.PathLike[str], allowed: tuple[str, ...]) -> str:
    """The end of a name to write to, in lower case."""
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise ValueError(f"{path}: the name must end in one of {', '.join(allowed)}, to tell the format")
    return suffix


def save(thing: MDP | Solution, path: str | os.PathLike[str]) -> None:
    """See `MDP.save` and `Solution.save`."""
    from gym_dp.formats.atomic import replacing

    suffix = check_suffix(path, MODEL_SUFFIXES if isinstance(thing, MDP) else SOLUTION_SUFFIXES)
    with replacing(path) as file:
        if suffix == ".npz":
            from gym_dp.formats.saved.npz import write_npz

            write_npz(thing, file)
        else:
            from gym_dp.formats.tables.write_table import write_table

            write_table(thing, file, suffix)
