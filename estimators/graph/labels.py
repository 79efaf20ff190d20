"""The order of a network's labels."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from estimators.errors import InputError

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")


def in_label_order(labels: Sequence[Hashable] | np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The labels sorted, as int64 or as objects, and the order that sorts them (None if they were)."""
    if isinstance(labels, range) and labels.step == 1:
        return np.arange(labels.start, labels.stop), None
    if isinstance(labels, np.ndarray) and np.can_cast(labels.dtype, np.int64):
        values = labels.astype(np.int64)
        order = np.argsort(values)
    else:
        given = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
        if any(issubclass(kind, np.generic) for kind in set(map(type, given))):
            given = [label.item() if isinstance(label, np.generic) else label for label in given]
        fits = all(type(label) is int and -(2**63) <= label < 2**63 for label in given)
        values = np.fromiter(given, np.int64 if fits else object, len(given))
        order = np.argsort(values) if fits else np.array(_sorted_positions(given))
    values = values[order]
    repeated = values[1:][values[1:] == values[:-1]].tolist()
    if repeated:
        raise InputError(f"two nodes are both called {repeated[0]!r}; give each node a label of its own")
    return values, order


def _sorted_positions(labels: list[Any]) -> list[int]:
    keys = labels
    if all(isinstance(label, str) and _INTEGER.fullmatch(label) for label in labels):
        keys = [(int(label), label) for label in labels]
    elif any(issubclass(kind, frozenset) for kind in set(map(type, labels))):  # sets compare by inclusion
        keys = [repr(sorted(map(repr, label)) if isinstance(label, frozenset) else label) for label in labels]
    try:
        return sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError:  # labels of several types
        return sorted(range(len(keys)), key=lambda position: (str(keys[position]), repr(keys[position])))
