"""The one way to copy an environment."""

from __future__ import annotations

import copy
from collections.abc import Collection
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn, TypeVar, cast

import gymnasium as gym

from gym_dp.adapters.model_owner import START_ATTRIBUTES
from gym_dp.adapters.wrappers import DRAWING_WRAPPERS, Env, attributes, layers, library_name
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP
from gym_dp.model.table_view import TableView

Copied = TypeVar("Copied")

_DRAWING_MODULES = ("pygame.surface", "matplotlib", "pyglet", "tkinter")
_HOOKS = ("__reduce_ex__", "__setstate__")


class CopyError(ModelError, TypeError):
    """An environment holds something that cannot be copied."""


def copy_of(env: Copied, *, partial: bool = False, memo: dict[int, Any] | None = None) -> Copied:
    """A copy to experiment on. It keeps every edit, also when pickled, and opens no window.

    With `partial`, an attribute that cannot be copied is an error only when the copy uses it. `memo` is
    filled as by `copy.deepcopy`.

    >>> lake = gym.make("FrozenLake-v1", render_mode="human")
    >>> copy_of(lake).render_mode is None
    True
    """
    memo = {} if memo is None else memo
    originals, twins = list(layers(env)), []
    for layer in reversed(originals):
        if library_name(type(layer)) in DRAWING_WRAPPERS:
            twins.append(_without_drawing(layer, memo))
        else:
            twins.append(_copy_layer(layer, memo, partial))
        memo[id(layer)] = twins[-1]
    moved = {id(layer): memo[id(layer)] for layer in originals}
    for twin in twins:
        for name, value in attributes(twin).items():
            if name not in _HOOKS and isinstance(value, FunctionType | MethodType):
                twin.__dict__[name] = _rebound(value, moved)
    if getattr(twins[0], "render_mode", None) == "human":
        twins[0].__dict__["render_mode"] = None
    return cast(Copied, twins[-1])


def _without_drawing(wrapper: Env, memo: dict[int, Any]) -> Env:
    """What it wraps, and whatever the user has told it about the model."""
    inner = memo[id(wrapper.env)]
    told = {name: vars(wrapper)[name] for name in ("P", "gamma", *START_ATTRIBUTES) if name in vars(wrapper)}
    if told:
        inner = gym.Wrapper(inner)
        vars(inner).update(copy.deepcopy(told, memo))
    return inner


def _copy_layer(layer: Env, memo: dict[int, Any], partial: bool) -> Env:
    """Attribute by attribute, because `EzPickle` would make the environment afresh and lose its edits."""
    kind: Any = type(layer)
    state = attributes(layer)
    if any(vars(base).get("__slots__") for base in kind.__mro__):
        return copy.deepcopy(layer, memo)
    restores_itself = hasattr(kind, "__setstate__")
    if not restores_itself and any("__getstate__" in vars(base) for base in kind.__mro__[:-1]):
        state = layer.__getstate__()
    twin = memo[id(layer)] = kind.__new__(kind)
    copied, failures = {}, {}
    for name in [name for name in state if name not in _HOOKS]:
        try:
            copied[name] = _copy_attribute(name, state[name], memo)
        except Exception as error:
            failures[name] = f"{kind.__name__} cannot be copied because of its attribute {name} ({error})"
    if failures and not restores_itself:
        if not partial:
            raise CopyError(f"{next(iter(failures.values()))}; leave that out in a __getstate__ method")
        copied |= {name: _Uncopied(problem) for name, problem in failures.items()}
    # Such a class knows how to rebuild the rest, a physics engine for instance.
    saved_state = copy.deepcopy(layer.__getstate__(), memo) if failures and restores_itself else None
    if restores_itself or hasattr(kind, "__getattr__"):
        _keep_attributes_in_pickles(twin, saved_state, set(failures))
    vars(twin).update(copied)
    return twin


def _copy_attribute(name: str, value: Any, memo: dict[int, Any]) -> Any:
    if _is_drawing(value):
        return None
    if id(value) not in memo and isinstance(value, MDP | TableView | ModuleType):
        memo[id(value)] = value
    if id(value) not in memo and name == "P":
        memo[id(value)] = _copy_table(value)
    known = len(memo)
    try:
        return copy.deepcopy(value, memo)
    except Exception as error:
        for half_made in [key for key in list(memo)[known:] if key != id(memo)]:
            del memo[half_made]
        if "pygame" in str(error):  # A clock or a font.
            return None
        raise


def _is_drawing(value: Any) -> bool:
    """Whether this is a window or an image, or a collection of them. `render` makes those again."""
    if isinstance(value, list | tuple | dict) and value:
        value = next(iter(value.values() if isinstance(value, dict) else value))
    return type(value).__module__.startswith(_DRAWING_MODULES)


def _copy_table(level: Any) -> Any:
    """Many times quicker than `deepcopy`, because it shares the outcomes."""
    if type(level) is dict:
        return {key: _copy_table(value) for key, value in level.items()}
    if type(level) is list:
        return [value if type(value) is tuple else _copy_table(value) for value in level]
    return copy.deepcopy(level)


def _keep_attributes_in_pickles(twin: Env, saved_state: Any, rebuilt: Collection[str]) -> None:
    """`pickle` and `copy` look for these hooks on the instance, so the class can stay as it is."""

    def reduce(_: int) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(twin).items() if name not in (*_HOOKS, *rebuilt)}
        return _blank, (type(twin), saved_state, rebuilt), state

    if saved_state is not None:
        type(twin).__setstate__(twin, saved_state)
    twin.__dict__.update(__reduce_ex__=reduce, __setstate__=twin.__dict__.update)


def _blank(kind: Any, saved_state: Any, rebuilt: Collection[str]) -> Env:
    twin = kind.__new__(kind)
    _keep_attributes_in_pickles(twin, saved_state, rebuilt)
    return twin


def _rebound(value: Any, moved: dict[int, Any]) -> Any:
    """A function that refers to the original, as an assigned `step` does, made to refer to the copy."""
    if id(value) in moved:
        return moved[id(value)]
    if isinstance(value, MethodType):
        return MethodType(_rebound(value.__func__, moved), _rebound(value.__self__, moved))
    if not isinstance(value, FunctionType) or CellType() in (value.__closure__ or ()):  # An unset variable.
        return value
    moved[id(value)] = value  # It may call itself.
    names = [name for name in _names_in(value.__code__) if name in value.__globals__]
    cells, defaults = value.__closure__ or (), value.__defaults__ or ()
    before = [*map(value.__globals__.get, names), *defaults, *(cell.cell_contents for cell in cells)]
    after = [_rebound(used, moved) for used in before]
    if all(
        new is old or (type(old) is MethodType and new == old) for new, old in zip(after, before, strict=True)
    ):
        return value
    fresh = iter(after)
    function = moved[id(value)] = FunctionType(
        value.__code__,
        value.__globals__ | {name: next(fresh) for name in names},
        argdefs=tuple(next(fresh) for _ in defaults),
        closure=tuple(map(CellType, fresh)),
    )
    function.__kwdefaults__ = value.__kwdefaults__
    return function


def _names_in(code: CodeType) -> frozenset[str]:
    return frozenset(code.co_names).union(*(_names_in(c) for c in code.co_consts if isinstance(c, CodeType)))


class _Uncopied:
    """Stands for an attribute that could not be copied, and refuses every use."""

    def __init__(self, problem: str) -> None:
        self._problem = problem

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise CopyError(self._problem)

    __getattr__ = __call__ = __bool__ = __enter__ = __exit__ = __iter__ = __next__ = __getitem__ = _refuse
