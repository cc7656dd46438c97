"""The `gym-dp` command: argument parsing and printing."""

from __future__ import annotations

import io
import os
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Sequence

import gymnasium as gym

from gym_dp.model.labels import printable

MISTAKE = 2
INTERRUPTED = 130
BROKEN_PIPE = 141

_MISTAKES = (ValueError, TypeError, OSError, ImportError, MemoryError, gym.error.Error)
_GYMNASIUM_COLOURS = re.compile(r"^\x1b\[\d+m(?:WARN: )?(.*)\x1b\[0m$", re.DOTALL)
# Advice is written for Python, and must work when it is pasted into a shell.
_AS_TYPED: dict[str, str | Callable[[re.Match[str]], str]] = {
    "normalize=True": "--normalize",
    r"its model is \.mdp": "gym-dp solve takes --gamma and --start to plan on its model again",
    r'^.* no (?:option|argument) "(criterion|temperature|limit|reach|avoid|then|final|horizon)".*': (
        r"--\1 is an option of gym-dp solve; there, --out plan.npz saves the plan for gym-dp watch"
    ),
    r"; it takes [\w, ]+$": r"\g<0>. An option of the planner goes after --with",
    r"=\(row, column\)": "=ROW,COLUMN",
    r"\b(columns|legend)=(\{.*?\})": lambda found: f"{found[1]}={shlex.quote(found[2])}",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A mistake gives one line, and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            status = _run(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again on leaving.
        return BROKEN_PIPE
    except Exception as error:
        from gym_dp.cli.homework import own_mistake

        if mistake := own_mistake(error):
            _say("error", mistake)
            return MISTAKE
        # Typer's usage errors have no public base class that all its versions share.
        if not isinstance(error, _MISTAKES) and not hasattr(error, "format_message"):
            raise
        _say("error", _cause(error))
        return MISTAKE
    return status


def _run(arguments: list[str]) -> int:
    from gym_dp.cli.commands import app
    from gym_dp.cli.settings import as_options

    status = app(as_options(arguments) or ["--help"], prog_name="gym-dp", standalone_mode=False)
    return status if isinstance(status, int) else 0


def _cause(error: Exception) -> str:
    if hasattr(error, "format_message"):
        return str(error.format_message())
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "there is not enough memory" if isinstance(error, MemoryError) else str(error)


def _say(kind: str, message: object) -> None:
    text = _GYMNASIUM_COLOURS.sub(r"\1", str(message))
    for in_python, typed in _AS_TYPED.items():
        text = re.sub(in_python, typed, text)
    print(f"gym-dp: {kind}: {printable(' '.join(text.splitlines()))}", file=sys.stderr)
