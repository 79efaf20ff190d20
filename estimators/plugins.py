"""Calling a user's function in the place of one of ours: a locator, a placement, a network or a rate."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network


def function_name(function: Any) -> str:
    """What a message calls it."""
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def check_function(
    role: str, function: Callable[..., Any], positional: Sequence[str], optional: Collection[str] = ()
) -> dict[str, bool]:
    """Refuse a function that cannot be called with `positional` and those of `optional` that it names.

    Returns the latter, each with whether it has no default. One that `functools.partial` has set is left.
    """
    try:
        signature = inspect.signature(function)
    except ValueError:  # a compiled function need not have one
        return {}
    preset = function.keywords if isinstance(function, functools.partial) else {}
    named = {
        name: argument.default is argument.empty
        for name, argument in signature.parameters.items()
        if name in optional and name not in preset
    }
    try:
        signature.bind(*positional, **named)
    except TypeError:
        extras = f", then any of {', '.join(optional)}" if optional else ""
        raise InputError(
            f"the {role} {function_name(function)} takes ({', '.join(signature.parameters)}); it must take "
            f"({', '.join(positional)}){extras}, so set any other argument with functools.partial"
        ) from None
    return named


def check_own_name(role: str, function: Any, built_in: Collection[str]) -> None:
    """Rows know a function by its name, so it cannot have one of ours."""
    if getattr(function, "__name__", None) in built_in:
        raise InputError(f"your {role} is called {function.__name__}, as a built-in one is; rename it")


def lent(network: Network) -> Network:
    """A copy to hand out, so that no change to it reaches anyone else. The adjacency is read-only anyway."""
    weights = None if network.weights is None else network.weights.copy()
    return dataclasses.replace(network, labels=network.labels.copy(), weights=weights)


def returned_numbers(value: Any, size: int) -> np.ndarray | None:
    """What a function returned, as a new array of floats; None unless it is `size` numbers in order."""
    if hasattr(value, "keys") and list(value.keys()) != list(range(size)):
        return None
    try:
        array = np.asarray(list(value.values()) if isinstance(value, dict) else value)
        if array.shape != (size,) or array.dtype.kind not in "biufO":
            return None
        return np.where(np.ma.getmask(value), np.nan, array.astype(np.float64))
    except (TypeError, ValueError, OverflowError):
        return None


def described(value: Any) -> str:
    """A wrong return value, in a few words."""
    kind = type(value).__name__
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    if isinstance(value, np.generic | float | int | None):
        return str(value)
    return f"a {kind} of length {len(value):,}" if hasattr(value, "__len__") else f"a {kind}"
