"""How a table or a figure spells and orders stored values."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_BRACKETED = re.compile(r"(\w*)[({\[](.*)[)}\]]")
_LEGIBLE = 40
"""Letters in a label."""


def shown(value: Any) -> str:
    """A stored value as a reader sees it."""
    if value is None or value != value:
        return "none"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def in_reading_order(values: Iterable[Any]) -> list[Any]:
    """Numbers and dates by size, texts in the order in which they come, and missing values last."""

    def key(value: Any) -> tuple[Any, ...]:
        return (1,) if isinstance(value, str) else (2,) if value is None or value != value else (0, value)

    return sorted(values, key=key)


def told_apart(values: Sequence[Any]) -> list[str]:
    """`shown` of each. Long names lose the items that all of them have, and so keep what differs."""
    texts = list(map(shown, values))
    if len(texts) < 2 or max(map(len, texts)) <= _LEGIBLE:
        return texts
    parsed = [_BRACKETED.fullmatch(text) for text in texts]
    items = [(found[1], found[2].split(", ")) for found in parsed if found]
    common = set.intersection(*(set(each) for _, each in items)) if items else set()
    short = [(head, ", ".join(item for item in each if item not in common)) for head, each in items]
    labels = [f"{head}({rest})" if head else rest or "..." for head, rest in short]
    return labels if len(labels) == len(set(labels)) == len(texts) else texts
