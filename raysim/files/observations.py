"""A table that may hold arrival times or a snapshot."""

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
from raysim.files.snapshots import read_snapshot, snapshot_in, states_in
from raysim.files.tables import Table, read_table

logger = logging.getLogger(__name__)


def read_observation(
    path: str | os.PathLike[str],
    network: Network,
    *,
    arrival_columns: str | None,
    snapshot_columns: str | None,
    of_snapshot: Mapping[str, Any],
    **reading: Any,
) -> Arrivals | Snapshot:
    """The columns that are named, or else the table's own, tell which. `of_snapshot` is for a `Snapshot`."""
    if arrival_columns and snapshot_columns:
        raise InputError("--arrival-columns and --snapshot-columns read the table in two ways; keep one")
    if snapshot_columns:
        return read_snapshot(path, network, columns=snapshot_columns, **reading, **of_snapshot)
    if arrival_columns:
        arrivals = read_arrivals(path, network, columns=arrival_columns, **reading)
    elif _holds_states(table := read_table(path, ["node"], one_of=["time", "state"])):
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


def _holds_states(table: Table) -> bool:
    """Beside times, a column called state may as well hold Ohio and Texas."""
    if not (table.has("state") and table.has("time")):
        return table.has("state")
    codes = states_in(table.column("state"))
    return bool((codes > 0).sum() > np.isnan(codes).sum())
