"""A user's own function, named as `homework.py:value_iteration`."""

from __future__ import annotations

import inspect
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from gym_dp.analysis.own.calling import own_line
from gym_dp.model.labels import quoted, suggestion

_NAMED = re.compile(r"(.+\.py)(?::(.*))?", re.IGNORECASE)


def is_homework(text: str) -> bool:
    return _NAMED.fullmatch(text) is not None


def function_named(text: str) -> Callable[..., Any]:
    """Run the file as an import would, and take the function from it."""
    match = _NAMED.fullmatch(text)
    assert match is not None
    path, name = Path(match[1]).expanduser(), match[2]
    module = _run(path)
    if name and callable(function := getattr(module, name, None)):
        return function  # type: ignore[no-any-return]
    own = [key for key, held in vars(module).items() if inspect.isfunction(held)]
    own = [key for key in own if getattr(module, key).__module__ == module.__name__]
    if not own:
        raise ValueError(f"{path} defines no function")
    if not name:
        raise ValueError(f"name the function too, as in {path}:{own[-1]}; the file has {', '.join(own)}")
    raise ValueError(
        f"{path} has no function {quoted(name)}{suggestion(name, own) or '; it has ' + ', '.join(own)}"
    )


def _run(path: Path) -> ModuleType:
    """The module stays out of `sys.modules` afterwards, so that its functions reach other processes whole."""
    code = compile(path.read_bytes(), str(path.resolve()), "exec", dont_inherit=True)
    module = ModuleType(f"homework {path.stem}")
    module.__file__ = str(path)
    sys.path.insert(0, str(path.resolve().parent))  # As when Python runs it, for the files beside it.
    sys.modules[module.__name__] = module
    try:
        with redirect_stdout(sys.stderr):
            exec(code, vars(module))
    except SystemExit:
        raise ValueError(f"{path} calls exit; put that under if __name__ == '__main__':") from None
    finally:
        del sys.modules[module.__name__]
    return module


def own_mistake(error: BaseException) -> str | None:
    """One line with the place in the user's code, if the exception went through there."""
    if isinstance(error, SyntaxError) and error.filename:
        place = f"{Path(error.filename).name}, line {error.lineno}: {(error.text or '').strip()}"
        return f"{type(error).__name__}: {error.msg}, at {place}"
    place = own_line(traceback.extract_tb(error.__traceback__))
    return f"{type(error).__name__}: {error}, at {place}" if place else None
