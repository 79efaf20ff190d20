"""Tables that say something of each node: whether it is a candidate, its prior weight, its place."""

import os
from collections.abc import Hashable, Sequence

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network
from raysim.files.nodes import first_rows, labels_by_row, labels_named
from raysim.files.tables import Table, read_table

_WEIGHTS = ("prior", "weight", "population")
_AXES = (("x", "y"), ("lon", "lat"), ("longitude", "latitude"), ("lng", "lat"), ("long", "lat"))


def read_candidates(given: Sequence[str], network: Network, encoding: str | None = None) -> list[Hashable]:
    """Each item is a table with the column node, a label, or labels with commas between them."""
    labels: list[Hashable] = []
    for item in given:
        if os.path.isfile(item):
            labels += labels_by_row(
                read_table(item, ["node"], encoding=encoding).column("node"), network
            ).values()
        else:
            labels += labels_named("--candidates", [item] if network.has(item) else item.split(","), network)
    return labels


def read_prior(
    path: str | os.PathLike[str], network: Network, encoding: str | None = None
) -> dict[Hashable, float]:
    """From the columns node and one of `_WEIGHTS`. Nodes that the network lacks are left out."""
    table = read_table(path, ["node"], _WEIGHTS, encoding=encoding)
    name = next(filter(table.has, _WEIGHTS))
    table.column(name).refuse(table.column(name).numbers() < 0, "; give a weight of 0 or more")
    return {label: weight for label, (weight,) in _numbers_by_label(table, [name], network).items()}


def read_coordinates(
    path: str | os.PathLike[str], network: Network, encoding: str | None = None
) -> dict[Hashable, list[float]]:
    """From the columns node, x and y, or lon and lat. Nodes that the network lacks are left out."""
    table = read_table(path, ["node"], [across for across, _ in _AXES], encoding=encoding)
    names = next((pair for pair in _AXES if all(map(table.has, pair))), None)
    if names is None:
        raise InputError(
            f"{table.source} has half of the coordinates; give the columns x and y, or lon and lat"
        )
    return _numbers_by_label(table, names, network)


def _numbers_by_label(table: Table, names: Sequence[str], network: Network) -> dict[Hashable, list[float]]:
    """Of the rows that have all of these numbers."""
    nodes, values = table.column("node"), np.column_stack([table.column(name).numbers() for name in names])
    labels = labels_by_row(nodes, network, skip_unknown=True)
    rows = first_rows(nodes, labels, values, f"another {' or '.join(names)}; keep one")
    return {label: values[row].tolist() for label, row in rows.items() if not np.isnan(values[row]).any()}
