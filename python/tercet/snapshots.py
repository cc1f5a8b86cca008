"""Lets threads share a model.

A model's attributes hold values that never change. A method that reads works on a snapshot of them, and one that writes
changes a snapshot and then puts all of it in place at once. So a reader never waits, and never sees half a change.
"""

import os
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

Model = TypeVar("Model")
Result = TypeVar("Result")
Given = ParamSpec("Given")

# Kept apart from the models, which can then be pickled and copied.
_locks: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    # The threads that held locks do not exist in a child.
    os.register_at_fork(after_in_child=_locks.clear)


def snapshot(model: Model) -> Model:
    """A model that stays as this one now is."""
    twin = object.__new__(type(model))
    vars(twin).update(vars(model))
    return twin


def reads(method: Callable[Concatenate[Model, Given], Result]) -> Callable[Concatenate[Model, Given], Result]:
    @wraps(method)
    def on_snapshot(self: Model, /, *args: Given.args, **kwargs: Given.kwargs) -> Result:
        return method(snapshot(self), *args, **kwargs)

    return on_snapshot


def writes(method: Callable[Concatenate[Model, Given], Result]) -> Callable[Concatenate[Model, Given], Result]:
    """Writers take turns, and one that fails changes nothing."""

    @wraps(method)
    def in_turn(self: Model, /, *args: Given.args, **kwargs: Given.kwargs) -> Result:
        with _locks.setdefault(self, threading.RLock()):
            result = method(twin := snapshot(self), *args, **kwargs)
            vars(self).update(vars(twin))
        return cast(Result, self) if result is twin else result

    return in_turn
