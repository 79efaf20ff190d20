"""What a value is called in a row, when a column cannot hold the value itself."""

import functools
import re
from typing import Any

_ADDRESS = re.compile(r" (object )?at 0x[0-9a-fA-F]+")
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
