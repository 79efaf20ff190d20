"""What a value is called in a message, and in a row whose column cannot hold the value itself."""

import dataclasses
import functools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice
from typing import Any

_ADDRESS = re.compile(r" (object )?at 0x[0-9a-fA-F]+")
_SHORT, _LONG = 80, 1000
"""Letters in the name of an array, a table or a graph, and in that of anything else."""
_DEEPEST = 4


def name_of(value: Any, *, as_in_format_1: bool = False) -> str:
    """One line that is the same in every process. A folder begun in format 1 keeps that format's names."""
    name = functools.partial(name_of, as_in_format_1=as_in_format_1)
    if isinstance(value, functools.partial):
        text = _call(name(value.func), value.args, value.keywords, name)
    elif isinstance(value, set | frozenset):
        text = "{" + ", ".join(sorted(map(name, value))) + "}"
    elif callable(value) and hasattr(value, "__name__"):
        text = value.__name__
    elif not as_in_format_1 and (
        _is_frozen(value) or _holds_frozen(value) or type(value) in (dict, list, tuple)
    ):
        text = " ".join(_ADDRESS.sub("", _spelled(value)).split())
    elif type(value).__str__ is object.__str__ and type(value).__repr__ is object.__repr__:
        text = type(value).__name__
    else:
        text = " ".join(_ADDRESS.sub("", str(value)).split())
    longest = _SHORT if as_in_format_1 or hasattr(value, "shape") or hasattr(value, "degree") else _LONG
    return text if len(text) <= longest else text[: longest - 3] + "..."


def _is_frozen(value: Any) -> bool:
    return type(value).__name__.endswith("_frozen") and hasattr(value, "kwds")


def _holds_frozen(value: Any) -> bool:
    names_itself = type(value).__str__ is not object.__str__
    return (
        dataclasses.is_dataclass(type(value))
        and not names_itself
        and any(map(_is_frozen, getattr(value, "__dict__", {}).values()))
    )


def _spelled(value: Any, depth: int = 0) -> str:
    """As `repr`, but a frozen SciPy distribution, which prints as an address, is written as it was made."""
    inner = functools.partial(_spelled, depth=depth + 1)
    if _is_frozen(value):
        return _call(value.dist.name, value.args, value.kwds, name_of)
    if _holds_frozen(value):
        return _call(type(value).__name__, (), vars(value), inner)
    if type(value) not in (dict, list, tuple):
        return repr(value)
    if depth > _DEEPEST:
        return "..."
    if type(value) is dict:
        return "{" + ", ".join(f"{key!r}: {inner(item)}" for key, item in islice(value.items(), _LONG)) + "}"
    items = ", ".join(map(inner, value[:_LONG]))
    return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"


def _call(
    function: str, arguments: Iterable[Any], keywords: Mapping[str, Any], name: Callable[[Any], str]
) -> str:
    items = [*map(name, arguments), *(f"{key}={name(item)}" for key, item in keywords.items())]
    return f"{function}({', '.join(items)})"


def listed(names: Collection[str], most: int = 4) -> str:
    """As in "a, b and c", or "a, b, c and 7 more"."""
    *first, last = (
        names if len(names) <= most else [*list(names)[: most - 1], f"{len(names) - most + 1:,} more"]
    )
    return f"{', '.join(first)} and {last}" if first else last
