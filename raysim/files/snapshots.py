"""A table of the states in which nodes were found, matched to a network's nodes."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from estimators.graph.network import Network
from estimators.observe.snapshot import STATE_MEND, UNSEEN, Snapshot, state_of
from raysim.files.columns import Column
from raysim.files.nodes import column_names, first_rows, labels_by_row
from raysim.files.tables import Table, read_table
from raysim.files.times import read_times


def read_snapshot(
    path: str | os.PathLike[str],
    network: Network,
    *,
    columns: Sequence[str] | str | None = None,
    date_order: str | None = None,
    skip_unknown: bool = False,
    encoding: str | None = None,
    **settings: Any,
) -> Snapshot:
    """Read a table with a row for each test. A node with no row, or with an empty state, was not seen.

    columns: those of the node, the state and, if there is one, the time of the test. By default they are
        node, state and any called time. With times, a node may have several rows.
    skip_unknown: leave out the nodes that the network lacks, which otherwise are an error.
    settings: `age`, `time`, `false_positives` and `false_negatives`, as `Snapshot` takes them.
    """
    names = None if columns is None else column_names("snapshot's", columns, "node,state,time", optional=1)
    table = read_table(path, names or ("node", "state"), encoding=encoding)
    return snapshot_in(table, network, names, date_order=date_order, skip_unknown=skip_unknown, **settings)


def snapshot_in(
    table: Table,
    network: Network,
    names: Sequence[str] | None = None,
    *,
    date_order: str | None,
    skip_unknown: bool,
    **settings: Any,
) -> Snapshot:
    nodes, states, *stamps = map(table.column, names or ["node", "state", *["time"] * table.has("time")])
    codes = states_in(states)
    states.refuse(np.isnan(codes), f"; {STATE_MEND}")
    labels = labels_by_row(nodes, network, skip_unknown=skip_unknown)
    tests = pd.DataFrame({"state": np.where(codes == UNSEEN, "", states.text())})
    if stamps and not stamps[0].missing.all():
        times = read_times(stamps, date_order=date_order)
        stamps[0].refuse(stamps[0].missing & (codes != UNSEEN), "; give the time of every test, or of none")
        tests["time"] = times.shown(times.values[:, 0])
    else:
        rows = first_rows(nodes, labels, codes, "another state; keep one, or give each test a time")
        labels = {row: label for label, row in rows.items()}
    tests = tests.iloc[list(labels)].assign(node=pd.Series(labels, dtype=object))
    return Snapshot(tests.drop_duplicates(), **settings)


def states_in(column: Column) -> np.ndarray:
    """Each cell's states, as in `Tests`, or NaN if it names none."""
    return np.where(column.missing, UNSEEN, np.array(list(map(state_of, column.text())), float))
