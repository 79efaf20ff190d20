"""What a value is called: in a row, when a column cannot hold the value itself, and in a table or figure."""

import functools
import re
from collections.abc import Iterable
from typing import Any

_ADDRESS = re.compile(r" (object )?at 0x[0-9a-fA-F]+")
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)?)")
_LONGEST = 80


def name_of(value: Any) -> str:
    """One short line that is the same in every process."""
    if isinstance(value, functools.partial):
        keywords = [f"{key}={name_of(argument)}" for key, argument in value.keywords.items()]
        text = f"{name_of(value.func)}({', '.join([*map(name_of, value.args), *keywords])})"
    elif isinstance(value, set | frozenset):
        text = "{" + ", ".join(sorted(map(name_of, value))) + "}"
    elif callable(value) and hasattr(value, "__name__"):
        text = value.__name__
    elif type(value).__str__ is object.__str__ and type(value).__repr__ is object.__repr__:
        text = type(value).__name__
    else:
        text = " ".join(_ADDRESS.sub("", str(value)).split())
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def shown(value: Any) -> str:
    """A stored value as a reader sees it."""
    if value is None or value != value:
        return "none"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def in_reading_order(values: Iterable[Any]) -> list[Any]:
    """Sorted, with the numbers within texts by their size, and missing values last."""

    def key(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            pieces = _NUMBER.split(value)
            return 1, [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
        return (2,) if value is None or value != value else (0, value)

    return sorted(values, key=key)
