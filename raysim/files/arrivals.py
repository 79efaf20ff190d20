"""A table of when each observer heard the rumour, matched to a network's nodes."""

import difflib
import logging
import os
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.observe.arrivals import Arrivals
from raysim.files.columns import Column
from raysim.files.export import as_text
from raysim.files.labels import label_key
from raysim.files.tables import read_table
from raysim.files.times import read_times

logger = logging.getLogger(__name__)


def read_arrivals(
    path: str | os.PathLike[str],
    network: Network,
    *,
    columns: Sequence[str] | str = ("node", "time"),
    date_order: str | None = None,
) -> Arrivals:
    """Read a table with a row for each observer. `columns` names the column of nodes and that of times.

    Numbers are kept as they are, and dates become days since the earliest.
    """
    names = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else list(columns)
    if len(set(names)) != 2 or len(names) != 2:
        raise InputError(f"the arrivals' columns are {columns!r}; give two names, such as node,time")
    table = read_table(path, names)
    nodes, stamps = map(table.column, names)
    times = read_times([stamps], date_order=date_order)
    values = times.values[:, 0]

    first_rows: dict[Hashable, int] = {}
    for row, label in enumerate(_labels(nodes, network)):
        first = first_rows.setdefault(label, row)
        if first != row and not np.array_equal(values[first], values[row], equal_nan=True):
            raise nodes.error(
                row, f", which line {nodes.lines[first]} gives another time; keep the earlier time"
            )
    if len(first_rows) < len(table):
        logger.info("%s: %d rows repeat an earlier one.", table.source, len(table) - len(first_rows))
    return Arrivals({label: float(values[row]) for label, row in first_rows.items()}, times)


def labels_named(option: str, texts: Sequence[str], network: Network) -> list[Hashable]:
    """The network's own label for each value of a command's option."""
    cells = pa.array([text.strip() for text in texts], pa.large_string())
    return _labels(Column(option, cells, np.zeros(len(texts), int), ""), network)


def _labels(nodes: Column, network: Network) -> list[Hashable]:
    """The network's own label for each cell."""
    keys = [label_key(cell) for cell in nodes.text()]
    labels = network.labels
    if labels.dtype == np.int64:  # spares spelling out every label of a large network
        numbers = [int(key) for key in keys if len(key) <= 20 and key.removeprefix("-").isdecimal()]
        labels = labels[np.isin(labels, np.array([n for n in numbers if -(2**63) <= n < 2**63], np.int64))]
    known = {label_key(label): label for label in labels.tolist()}
    if not all(key in known for key in keys):  # as our own CSV spells them
        known = {as_text(key): label for key, label in known.items()} | known
    unknown = [row for row, key in enumerate(keys) if key not in known]
    if unknown and not keys[unknown[0]]:
        raise nodes.error(unknown[0], "; name the observer, or remove the row")
    if unknown:
        more = f" (nor are {len(unknown) - 1:,} more of the {len(keys):,})" if len(unknown) > 1 else ""
        raise nodes.error(
            unknown[0], f", which is not in the network{more}; {_mend(keys[unknown[0]], network)}"
        )
    return [known[key] for key in keys]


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
