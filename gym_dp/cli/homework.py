"""A user's own function, named as `homework.py:value_iteration`."""

from __future__ import annotations

import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from gym_dp.analysis.own import planner
from gym_dp.analysis.own.calling import own_line
from gym_dp.model.labels import quoted, suggestion

_NAMED = re.compile(r"(.+\.(?:py|ipynb))(?::(.*))?", re.IGNORECASE)


def is_homework(text: str) -> bool:
    return _NAMED.fullmatch(text) is not None


def file_and_function(text: str) -> tuple[str, str]:
    match = _NAMED.fullmatch(text)
    assert match is not None
    return match[1], match[2] or ""


def function_named(text: str) -> Callable[..., Any]:
    """Run the file as an import would, and take the function from it."""
    file, name = file_and_function(text)
    path = Path(file).expanduser()
    if path.suffix.lower() == ".ipynb":
        raise ValueError(
            f"{path} is a notebook; put its function in a .py file, or call dp.check_planner in it"
        )
    module = _run(path)
    if name and callable(function := getattr(module, name, None)):
        return function  # type: ignore[no-any-return]
    own = [key for key, held in vars(module).items() if inspect.isfunction(held)]
    own = [key for key in own if getattr(module, key).__module__ == module.__name__]
    if not own:
        raise ValueError(f"{path} defines no function outside a class")
    if not name:
        raise ValueError(f"name the function too, as in {path}:{own[0]}; the file has {', '.join(own)}")
    raise ValueError(
        f"{path} has no function {quoted(name)}{suggestion(name, own) or '; it has ' + ', '.join(own)}"
    )


@contextmanager
def keeping_folder() -> Iterator[None]:
    """A student's `os.chdir` must not move the paths that the command was given."""
    folder = Path.cwd()
    try:
        yield
    finally:
        os.chdir(folder)


def _run(path: Path) -> ModuleType:
    """Neither the file nor those beside it stay in `sys.modules`.

    So their functions reach other processes whole, and one student's `helpers` is not the next one's.
    """
    folder, known = path.resolve().parent, set(sys.modules)
    code = compile(path.read_bytes(), str(path.resolve()), "exec", dont_inherit=True)
    module = ModuleType(f"homework {path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path.resolve()), module
    sys.path.insert(0, str(folder))
    try:
        with redirect_stdout(sys.stderr), keeping_folder():
            exec(code, vars(module))
    except SystemExit:
        raise ValueError(f"{path} calls exit; put that under if __name__ == '__main__':") from None
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            file, top = Path(getattr(sys.modules[name], "__file__", None) or ""), name.partition(".")[0]
            is_beside = file.parent == folder or (top != "gym_dp" and file.is_relative_to(folder / top))
            if is_beside or name == module.__name__:
                del sys.modules[name]
    return module


def own_mistake(error: BaseException) -> str | None:
    """One line with the place in the user's code, if the exception came from a file or function of theirs."""
    frames = traceback.extract_tb(error.__traceback__)
    if not any(frame.filename in (__file__, planner.__file__) for frame in frames):
        return None
    if isinstance(error, SyntaxError) and error.filename:
        place = f"{Path(error.filename).name}, line {error.lineno}: {(error.text or '').strip()}"
        return f"{type(error).__name__}: {error.msg}, at {place}"
    return f"{type(error).__name__}: {error}, at {place}" if (place := own_line(frames)) else None
