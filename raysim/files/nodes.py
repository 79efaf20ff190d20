"""Match the nodes that a table or an option names to those of a network."""

import difflib
import logging
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from estimators.graph.network import Network
from raysim.files.columns import Column
from raysim.files.export import as_text
from raysim.files.labels import label_key

logger = logging.getLogger(__name__)


def column_names(role: str, columns: Sequence[str] | str, example: str, optional: int = 0) -> list[str]:
    """As many distinct names as `example` has, of which the last `optional` may be left out."""
    names = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else list(columns)
    most = example.count(",") + 1
    if len(set(names)) != len(names) or not most - optional <= len(names) <= most:
        count = " or ".join(["two", "three"][size - 2] for size in range(most - optional, most + 1))
        raise InputError(f"the {role} columns are {columns!r}; give {count} names, such as {example}")
    return names


def labels_named(option: str, texts: Sequence[str], network: Network) -> list[Hashable]:
    """The network's own label for each value of a command's option."""
    cells = pa.array([text.strip() for text in texts], pa.large_string())
    return list(labels_by_row(Column(option, cells, np.zeros(len(texts), int), ""), network).values())


def labels_by_row(nodes: Column, network: Network, *, skip_unknown: bool = False) -> dict[int, Hashable]:
    """The network's own label for each row. One that it lacks is an error, or left out with a notice."""
    keys = [label_key(cell) for cell in nodes.text()]
    labels = network.labels
    if labels.dtype == np.int64:  # spares spelling out every label of a large network
        numbers = [int(key) for key in keys if len(key) <= 20 and key.removeprefix("-").isdecimal()]
        labels = labels[np.isin(labels, np.array([n for n in numbers if -(2**63) <= n < 2**63], np.int64))]
    known = {label_key(label): label for label in labels.tolist()}
    if not all(key in known for key in keys):  # as our own CSV spells them
        known = {as_text(key): label for key, label in known.items()} | known
    if unknown := [row for row, key in enumerate(keys) if key not in known]:
        if "" in keys:
            raise nodes.error(keys.index(""), "; name the node, or remove the row")
        more = f" (nor are {len(unknown) - 1:,} more of the {len(keys):,})" if len(unknown) > 1 else ""
        problem = f", which is not in the network{more}"
        if not skip_unknown or len(unknown) == len(keys):
            raise nodes.error(unknown[0], f"{problem}; {_mend(keys[unknown[0]], network)}")
        logger.warning("%s; such rows are left out.", nodes.error(unknown[0], problem))
    return {row: known[key] for row, key in enumerate(keys) if key in known}


def first_rows(
    nodes: Column, labels: dict[int, Hashable], values: np.ndarray, other: str
) -> dict[Hashable, int]:
    """Each label's first row. Its later rows must repeat that one's `values`, or else they give `other`."""
    firsts: dict[Hashable, int] = {}
    for row, label in labels.items():
        first = firsts.setdefault(label, row)
        if first != row and not np.array_equal(values[first], values[row], equal_nan=True):
            raise nodes.error(row, f", which line {nodes.lines[first]} gives {other}")
    if len(firsts) < len(labels):
        logger.info(
            "%s: %d rows repeat an earlier one.", nodes.place.rpartition(", ")[0], len(labels) - len(firsts)
        )
    return firsts


def _mend(key: str, network: Network) -> str:
    def loosely(label: object) -> str:
        return unicodedata.normalize("NFKC", str(label)).casefold().lstrip("0")

    labels = {loosely(label): label for label in network.labels[:100_000].tolist()}
    nearest = [loosely(key)] if loosely(key) in labels else []
    if not nearest and not key.isdecimal():
        nearest = difflib.get_close_matches(loosely(key)[:200], labels, n=1, cutoff=0.8)
    if nearest:
        return f"did you mean {labels[nearest[0]]!r}?"
    return f"use its labels, such as {', '.join(map(repr, network.labels[:3].tolist()))}"
