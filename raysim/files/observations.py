"""A table that may hold arrival times, counts of cases or a snapshot."""

import logging
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.observe.arrivals import Arrivals
from estimators.observe.snapshot import Snapshot
from raysim.files.arrivals import arrivals_in, read_arrivals
from raysim.files.cells import is_distinct, matches
from raysim.files.contents import Contents, read_contents
from raysim.files.counts import COUNTS, Counts, counts_in, first_arrivals, read_counts
from raysim.files.snapshots import read_snapshot, snapshot_in, states_in
from raysim.files.tables import NoSuchColumnError, Table, read_table

logger = logging.getLogger(__name__)


def read_observation(
    path: str | os.PathLike[str],
    network: Network,
    *,
    arrival_columns: str | None,
    snapshot_columns: str | None,
    of_snapshot: Mapping[str, Any],
    count_columns: str | None = None,
    encoding: str | None = None,
    **reading: Any,
) -> Arrivals | Snapshot:
    """The columns that are named, or else the table's own, tell which. `of_snapshot` is for a `Snapshot`."""
    if sum(map(bool, (arrival_columns, snapshot_columns, count_columns))) > 1:
        raise InputError("--arrival-columns, --snapshot-columns and --count-columns clash; keep one")
    named = {"columns": arrival_columns or snapshot_columns or count_columns, "encoding": encoding, **reading}
    if snapshot_columns:
        return read_snapshot(path, network, **named, **of_snapshot)
    if named["columns"]:
        arrivals = (read_arrivals if arrival_columns else read_counts)(path, network, **named)
    elif isinstance(table := _table_or_counts(read_contents(path, encoding), network), Counts):
        arrivals = first_arrivals(table, network, **reading)
    elif _holds_states(table):
        if table.has("time"):
            logger.info(
                "%s has states, so its times are those of tests; if they are arrivals, give "
                "--arrival-columns node,time.",
                table.source,
            )
        return snapshot_in(table, network, **reading, **of_snapshot)
    else:
        arrivals = arrivals_in(table.column("node"), table.column("time"), network, **reading)
    for name in of_snapshot:
        raise InputError(
            f"--{name.replace('_', '-')} is for a snapshot, and {path} has arrival times; "
            "leave it out, or give a table with the columns node and state"
        )
    return arrivals


def _table_or_counts(contents: Contents, network: Network) -> Table | Counts:
    try:
        table = read_table(contents, ["node"], one_of=["time", "state"])
    except NoSuchColumnError as error:
        if counts := counts_in(read_table(contents, []), network):
            return counts
        raise InputError(
            f"{error}; name its columns with --arrival-columns, --snapshot-columns or --count-columns"
        ) from None
    return (counts_in(table, network) if _holds_counts(table) and not _holds_states(table) else None) or table


def _holds_counts(table: Table) -> bool:
    """With one row for each node and no count of 0, the times are arrivals, whatever else is counted."""
    counted = [table.column(name) for name in COUNTS if table.has(name)]
    has_zero = any(matches(column.cells, r"^0(\.0)?$").any() for column in counted[:1])
    return has_zero or (bool(counted) and not is_distinct(table.column("node").cells))


def _holds_states(table: Table) -> bool:
    """Beside times, a column called state may as well hold Ohio and Texas."""
    if not (table.has("state") and table.has("time")):
        return table.has("state")
    codes = states_in(table.column("state"))
    return bool((codes > 0).sum() > np.isnan(codes).sum())
