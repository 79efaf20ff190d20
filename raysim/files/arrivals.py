"""A table of when each observer heard the rumour, matched to a network's nodes."""

import dataclasses
import os
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from estimators.graph.network import Network
from estimators.observe.arrivals import Arrivals, spelled_ends
from raysim.files.columns import Column
from raysim.files.nodes import column_names, first_rows, labels_by_row
from raysim.files.tables import read_table
from raysim.files.times import read_times


def read_arrivals(
    path: str | os.PathLike[str],
    network: Network,
    *,
    columns: Sequence[str] | str = ("node", "time"),
    date_order: str | None = None,
    skip_unknown: bool = False,
    encoding: str | None = None,
) -> Arrivals:
    """Read a table with a row for each observer. `columns` names the column of nodes and that of times.

    Numbers are kept as they are, and dates become days since the earliest. A cell such as `<2020-01-22` or
    `<=5` means "by then", and `3..6` is an interval. A node that the network lacks is an error, unless
    `skip_unknown`.
    """
    names = column_names("arrivals'", columns, "node,time")
    nodes, stamps = map(read_table(path, names, encoding=encoding).column, names)
    return arrivals_in(nodes, stamps, network, date_order=date_order, skip_unknown=skip_unknown)


def arrivals_in(
    nodes: Column, stamps: Column, network: Network, *, date_order: str | None, skip_unknown: bool
) -> Arrivals:
    cells = zip(stamps.cells.to_pylist(), stamps.missing, strict=True)
    ends = [(cell, cell) if is_missing else spelled_ends(cell) for cell, is_missing in cells]
    is_exact = np.array(
        [last == cell for (_, last), cell in zip(ends, stamps.cells.to_pylist(), strict=True)]
    )
    firsts = ["" if exact else first for (first, _), exact in zip(ends, is_exact, strict=True)]
    halves = [
        dataclasses.replace(stamps, cells=pa.array(half, stamps.cells.type))
        for half in ([last for _, last in ends], firsts)
    ]
    times = read_times(halves, date_order=date_order)
    last, first = times.values.T
    stamps.refuse(
        ~is_exact & (np.isnan(last) | (first > last)),
        "; give an interval's first end and then its last, as in 3..6, or <=6",
    )
    values = np.column_stack([np.where(is_exact, last, first), last])
    labels = labels_by_row(nodes, network, skip_unknown=skip_unknown)
    rows = first_rows(nodes, labels, values, "another time; keep the earlier time")
    return Arrivals(
        {label: float(last[row]) if is_exact[row] else values[row].tolist() for label, row in rows.items()},
        times,
    )
