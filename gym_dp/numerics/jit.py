"""Kernels: plain functions that run uncompiled on small jobs and through Numba on large ones.

A kernel computes the same bits either way. It allocates nothing: callers pass every buffer, which lets
Numba drop reference counting from the inner loops. Keep each call short, because Ctrl-C waits for it.
"""

from __future__ import annotations

import functools
import inspect
import sys
import threading
import time
import traceback
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from gym_dp.numerics.progress import someone_is_looking

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

LARGEST_UNCOMPILED_ARRAY = 12_000
# A kernel is compiled once it has spent about as long uncompiled as loading it would take.
SECONDS_BEFORE_LOADING_NUMBA = 0.25
SECONDS_ONCE_NUMBA_IS_LOADED = 0.02

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_helpers: set[Callable[..., Any]] = set()
_registered: set[Callable[..., Any]] = set()
_compilations: list[object] = []


def is_compiling() -> bool:
    """Whether Numba is compiling just now, in any thread. Loading from its cache does not count."""
    return bool(_compilations)


def helper(function: Function) -> Function:
    """Mark a function that kernels may call, by its bare name. Python can still call it too."""
    _helpers.add(function)
    return function


def prefetch(array: np.ndarray, index: int) -> None:
    """In a compiled kernel, ask the processor to start loading an entry. Any index is harmless."""


class kernel(Generic[Arguments, Result]):
    """Decorate a loop over arrays, numbers and tuples of them. It releases the GIL once compiled."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._compiled: Callable[Arguments, Result] | None = None
        self._seconds_uncompiled = 0.0
        self._lock = threading.Lock()

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if self._compiled is not None:
            return self._compiled(*args, **kwargs)
        allowance = SECONDS_ONCE_NUMBA_IS_LOADED if "numba" in sys.modules else SECONDS_BEFORE_LOADING_NUMBA
        if self._seconds_uncompiled > allowance or _largest_array(args) > LARGEST_UNCOMPILED_ARRAY:
            return self.compiled()(*args, **kwargs)
        started = time.perf_counter()
        with np.errstate(all="ignore"):
            result = self._function(*args, **kwargs)
        self._seconds_uncompiled += time.perf_counter() - started
        return result

    def compiled(self) -> Callable[Arguments, Result]:
        """The Numba version, for callers who know that small arrays hide a long job."""
        with self._lock:
            if self._compiled is None:
                self._compiled = _compile(self._function)
        return self._compiled


def _largest_array(value: object) -> int:
    if isinstance(value, tuple):
        return max(map(_largest_array, value), default=0)
    return value.size if isinstance(value, np.ndarray) else 0


def _helpers_of(function: Callable[..., Any]) -> set[Callable[..., Any]]:
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    direct = {value for value in named if inspect.isfunction(value) and value in _helpers}
    return direct.union(*map(_helpers_of, direct))


@functools.cache
def _teach_prefetch() -> None:
    from llvmlite import ir
    from numba import types
    from numba.extending import intrinsic, overload

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        index = context.cast(builder, args[1], signature.args[1], types.intp)
        byte_pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [byte_pointer, number, number, number])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], form)
        address = builder.bitcast(builder.gep(data, [index]), byte_pointer)
        builder.call(instruction, [address, number(0), number(3), number(1)])  # Read, keep close, data.

    native = intrinsic(lambda _, array, index: (types.void(array, index), generate))
    overload(prefetch, jit_options=_OPTIONS, strict=False)(
        lambda array, index: lambda array, index: native(array, index)
    )


@functools.cache
def _follow_compilations() -> None:
    from numba.core import event

    class Follower(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            _compilations.append(started)
            if started.data["dispatcher"].py_func.__module__.startswith("gym_dp."):
                _explain_the_wait()

        def on_end(self, _: object) -> None:
            _compilations.pop()

    event.register("numba:compile", Follower())


@functools.cache
def _explain_the_wait() -> None:
    if someone_is_looking():
        print(
            "gym_dp is compiling, which takes some seconds the first time only", file=sys.stderr, flush=True
        )


def _compile(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    _teach_prefetch()
    _follow_compilations()
    helpers = _helpers_of(function)
    for unregistered in helpers - _registered:
        register_jitable(forceinline=True, **_OPTIONS)(unregistered)
        _registered.add(unregistered)
    # Numba's cache notices edits to the kernel's own file only, so the helpers' files go into its name.
    files = sorted({inspect.getfile(used) for used in helpers} | {__file__})
    function.__qualname__ += f"_{zlib.crc32(b''.join(Path(file).read_bytes() for file in files)):x}"
    njit = functools.partial(numba.njit, function, nogil=True, **_OPTIONS)
    try:
        compiled = njit(cache=True)
    except RuntimeError:  # No cache folder is writable.
        return njit()

    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*args, **kwargs)
        except Exception as error:  # Unpickling a damaged cache file can raise anything.
            modules = (frame.f_globals["__name__"] for frame, _ in traceback.walk_tb(error.__traceback__))
            if "numba.core.caching" not in modules:  # So can the handler of a signal.
                raise
            try:
                njit(cache=True).recompile()  # With nothing compiled yet, this only empties the index.
                return compiled(*args, **kwargs)
            except OSError:  # The cache cannot be written: its disk is full, say.
                compiled = njit()
                return compiled(*args, **kwargs)

    return call
