"""The error that a user's mistake raises, and the checks that most values need."""

import difflib
import math
import numbers
from collections.abc import Collection
from typing import Any


class InputError(ValueError):
    """A user's mistake. The message is one line: the value, what is allowed, and the mend."""


def check_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float if it is a finite number from `low` to `high`."""
    if not (_is_number(value) and math.isfinite(value) and low <= value <= high):
        raise InputError(f"{name} is {_shown(value)}; give a number{_range(low, high)}")
    return float(value) + 0.0  # -0.0 and 0.0 are one value


def check_probability(name: str, value: Any) -> float:
    """Return `value` as a float if it lies in [0, 1]."""
    return check_number(name, value, 0, 1)


def check_positive(name: str, value: Any) -> float:
    """Return `value` as a float if it is a finite number above 0."""
    number = check_number(name, value)
    if number <= 0:
        raise InputError(f"{name} is {_shown(value)}; give a number above 0")
    return number


def check_integer(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    """Return `value` as an int if it is a whole number from `low` to `high`."""
    if not (_is_number(value) and low <= value <= high and value % 1 == 0):
        raise InputError(f"{name} is {_shown(value)}; give a whole number{_range(low, high)}")
    return int(value)


def check_flag(name: str, value: Any) -> bool:
    """Return `value` as a bool if it is Python's or NumPy's."""
    if type(value).__name__ != "bool":
        raise InputError(f"{name} is {_shown(value)}; give True or False")
    return bool(value)


def check_choice(kind: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`; the error suggests the nearest one."""
    if isinstance(value, str) and value in choices:
        return value
    nearest = difflib.get_close_matches(str(value), list(choices), n=1)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    allowed = f"choose from {', '.join(choices)}" if choices else "there are none to choose from"
    raise InputError(f"unknown {kind} {_shown(value)}{hint}; {allowed}")


def _is_number(value: Any) -> bool:
    return type(value) in (float, int) or (isinstance(value, numbers.Real) and not isinstance(value, bool))


def _shown(value: Any) -> str:
    text = str(value) if isinstance(value, numbers.Number) else " ".join(repr(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def _range(low: float, high: float) -> str:
    if math.isinf(high):
        return "" if math.isinf(low) else f" of {low:,} or more"
    return f" of {high:,} or less" if math.isinf(low) else f" from {low:,} to {high:,}"
