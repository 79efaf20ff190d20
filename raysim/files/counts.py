"""Tables of cases by place and date, long or wide, from which each place's first arrival is taken."""

import dataclasses
import logging
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.observe.arrivals import Arrivals
from raysim.files.arrivals import arrivals_in
from raysim.files.cells import matches
from raysim.files.columns import Column
from raysim.files.labels import label_key
from raysim.files.tables import Table, name_key, read_table
from raysim.files.times import read_times

logger = logging.getLogger(__name__)

COUNTS = ("cases", "count", "newcases", "confirmed", "totalcases", "cumulativecases", "incidence")
_DATES = ("date", "time", "t", "day", "week", "datereported")
_A_DATE = r"^(\d+|[A-Za-z]{3,9})[ ./-]+\w+[ ,./-]+\d\d"


class Counts(NamedTuple):
    """Entry i is `cases[i]` at `places[place[i]]` on `dates[date[i]]`."""

    places: Column
    dates: Column
    place: np.ndarray
    date: np.ndarray
    cases: np.ndarray


def read_counts(
    path: str | os.PathLike[str],
    network: Network,
    *,
    columns: Sequence[str] | str | None = None,
    date_order: str | None = None,
    skip_unknown: bool = False,
    encoding: str | None = None,
) -> Arrivals:
    """Each place's first date with a case, from new or cumulative counts. One with none was never reached.

    columns: those of the place, the date and the cases; or of a wide table, just that of its places or dates.
    The other arguments are those of `read_arrivals`.
    """
    names = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else list(columns or ())
    table = read_table(path, names, encoding=encoding)
    if not (counts := counts_in(table, network, list(map(table.position, names)))):
        raise InputError(
            f"{table.source} is no table of cases by place and date; give --count-columns place,date,cases "
            "by their names; in a wide table, call the first column node or date, whichever it holds"
        )
    return first_arrivals(counts, network, date_order=date_order, skip_unknown=skip_unknown)


def counts_in(table: Table, network: Network, given: Sequence[int] = ()) -> Counts | None:
    """The counts, if the table fits one of the three shapes. Places are known by the network's labels."""
    keys, rows = list(map(name_key, table.names)), np.arange(len(table))
    nodes = set(map(label_key, network.labels.tolist()))
    header = Column("a column's name", pa.array(table.names, pa.large_string()), np.zeros(len(keys), int), "")
    dated = [keys.index(name) for name in _DATES if name in keys]
    counted = [keys.index(name) for name in COUNTS if name in keys]
    across = np.flatnonzero(matches(header.cells, rf"^\d+(\.\d+)?$|{_A_DATE}"))

    def place_among(positions: Sequence[int]) -> int | None:
        known = {
            at: len(nodes.intersection(map(label_key, table.cells(at).unique().to_pylist())))
            for at in positions
        }
        best = [at for at in known if known[at] == max(1, *known.values())]
        return keys.index("node") if "node" in keys else best[0] if len(best) == 1 else None

    if len(given) == 3 or (not given and dated and counted):
        others = [at for at in range(len(keys)) if at not in dated + counted]
        place, date, count = given or (place_among(others), dated[0], counted[0])
        if place is None or date is None or count is None:
            return None
        return Counts(
            table.column_at(place), table.column_at(date), rows, rows, table.column_at(count).numbers()
        )
    side = given[0] if given else dated[0] if dated else 0
    others = [at for at, key in enumerate(keys) if key and at not in (side, *dated)]
    named = sum(label_key(table.names[at]) in nodes for at in others)
    has_places_across = 2 * named > min(len(others), len(nodes))
    is_by_date = side in dated or len(across) < 2 or matches(table.cells(side), _A_DATE).all()
    if is_by_date:
        across, found = np.array(others, int), side if has_places_across else None
    elif has_places_across and not keys[side]:  # numbers on both sides, and no name to tell which are places
        return None
    else:
        found = side if given else place_among(np.setdiff1d(range(len(keys)), across).tolist())
    if found is None or len(across) < 2 or len(given) > 1:
        return None
    names = dataclasses.replace(header, cells=header.cells.take(across))
    cases = np.concatenate([table.column_at(at).numbers() for at in across.tolist()])
    column, row = np.divmod(np.arange(len(cases)), len(table))
    if is_by_date:
        return Counts(names, table.column_at(found), column, row, cases)
    return Counts(table.column_at(found), names, row, column, cases)


def first_arrivals(
    counts: Counts, network: Network, *, date_order: str | None, skip_unknown: bool
) -> Arrivals:
    """A place whose counts are all missing was not watched."""
    places, dates = counts.places, counts.dates
    dates.refuse(dates.missing, "; give each count its date")
    if np.isnan(counts.cases).all():
        raise InputError("the table of cases has no counts; fill them in")
    times = read_times([dates], date_order=date_order)
    when = np.where(counts.cases > 0, times.values[counts.date, 0], np.inf)
    entries = pd.DataFrame({"when": when, "key": np.array(list(map(label_key, places.text())))[counts.place]})
    firsts = entries[~np.isnan(counts.cases)].groupby("key", sort=False)["when"].idxmin().to_numpy(int)
    logger.info(
        "Arrivals are the first dates with a case; %d of %d have none, and %d have one from the start.",
        *(np.isinf(when[firsts]).sum(), len(firsts), (when[firsts] == times.values.min()).sum()),
    )
    stamps = dates.cells.take(pa.array(counts.date[firsts], mask=np.isinf(when[firsts]))).fill_null("")
    place = counts.place[firsts]
    return arrivals_in(
        dataclasses.replace(places, cells=places.cells.take(place), lines=places.lines[place]),
        dataclasses.replace(dates, cells=stamps, lines=dates.lines[counts.date[firsts]]),
        network,
        date_order=times.date_order or date_order,
        skip_unknown=skip_unknown,
    )
