"""A record of timed contacts, as SocioPatterns and others publish them."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError, check_flag
from estimators.graph.contacts import Contacts
from estimators.time_axis import TimeAxis
from raysim.files.cells import matches, parsed
from raysim.files.columns import Column
from raysim.files.contents import Contents, read_contents
from raysim.files.labels import note_lookalikes, numbered
from raysim.files.layouts.edge_list import absent_ends, declared_direction, edge_table
from raysim.files.layouts.ends import likeness, picked_column
from raysim.files.layouts.header import named_pairs
from raysim.files.layouts.text import network_rows
from raysim.files.listing import Options
from raysim.files.networks import name_of_file
from raysim.files.tables import Table, name_key
from raysim.files.times import read_times

logger = logging.getLogger(__name__)

_STARTS = ("t", "time", "timestamp", "date", "datetime", "start", "starttime", "tstart", "begin", "onset")
_ENDS = ("end", "endtime", "tend", "stop", "finish", "terminus")
_SAMPLE = 20_000


def read_contacts(
    path: str | os.PathLike[str],
    *,
    duration: Any = None,
    columns: Sequence[str | int] | str | None = None,
    header: bool | None = None,
    directed: bool | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    name: str | None = None,
) -> Contacts:
    """Read a table with a row for each contact: a time and two nodes, and perhaps an end.

    duration: how long each contact lasts, if the rows have no ends: a number in the unit of the times, or
        for dates a timedelta or text such as "20s". Someone infected in one slot can pass it on from the
        next.
    columns: those of the time, the two nodes and, if there is one, the end, by name or by number from 1.
        By default a header's usual names are found, and a file with no header is `t i j`.
    header: whether the first row is a header, for a file that leaves it in doubt.
    directed: whether only the first node of a row can infect the second, as with a message. By default it
        is what the file's comments declare, or else False.
    date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/2020.
    encoding: that of text which is not Unicode, such as "cp1252".
    name: what results call the contacts; by default the file's name.
    """
    directed = None if directed is None else check_flag("directed", directed)
    source, file_name, is_declared, (start, one, other, *end) = _columns(
        read_contents(path, encoding), columns, header, has_ends=duration is None
    )
    pa.default_memory_pool().release_unused()  # Arrow would keep several times the file's size
    times = read_times([start, *end], date_order=date_order)
    if end and (early := times.values[:, 1] < times.values[:, 0]).any():
        end[0].refuse(
            early, f", before the contact starts at {start.cells[early.argmax()]}; mend or remove it"
        )
    labels, positions = numbered(one.cells, other.cells)
    del start, one, other
    pa.default_memory_pool().release_unused()
    contacts = Contacts.from_rows(
        labels,
        *np.split(positions, 2),
        starts=times.values[:, 0],
        ends=times.values[:, 1] if end else None,
        duration=duration,
        directed=is_declared if directed is None else directed,
        name=name or file_name,
        axis=TimeAxis(times.origin),
    )
    note_lookalikes(source, contacts.labels)
    if any(contacts.dropped):
        logger.warning(
            "%s: dropped %d contacts of a node with itself, and %d that add no time to a pair's others.",
            *(source, *contacts.dropped[:2]),
        )
    return contacts


def _columns(
    contents: Contents, wanted: Sequence[str | int] | str | None, header: bool | None, *, has_ends: bool
) -> tuple[str, str, bool, list[Column]]:
    """The file as messages and results call it, whether it declares a direction, and the columns in use."""
    given = [part.strip() for part in wanted.split(",")] if isinstance(wanted, str) else wanted
    options = Options(columns=given or (), header=header)
    rows, comments = network_rows(contents, options)
    table, name = edge_table(rows, comments, options), name_of_file(contents)
    positions = _positions(table, given, has_ends=has_ends)
    columns = list(map(table.column_at, positions))
    absent = absent_ends(table, positions[1:3], columns[1:3])
    for role, column in enumerate(columns):
        lacking = absent[role - 1] if role in (1, 2) else column.missing
        column.refuse(lacking, "; give each contact its time and its two nodes")
    return table.source, name, bool(np.all(declared_direction(table, comments))), columns


def _positions(table: Table, given: Sequence[str | int] | None, *, has_ends: bool) -> list[int]:
    """The columns of the start, the two nodes, and the end if there is one."""
    if given is not None:
        positions = [picked_column(table, column) for column in given]
        if len(positions) not in (3, 4) or len(set(positions)) < len(positions):
            raise InputError(
                f"--columns is {','.join(map(str, given))}; for contacts give the time and the two nodes, "
                "and then the end if there is one, such as 1,2,3"
            )
        return positions
    if len(table.names) < 3:
        raise InputError(f"{table.source} has no times; give a file with a time and two nodes on each row")
    if any(table.names):
        return _named(table)
    if len(table.names) > 3 and has_ends:
        raise _ask(table, "has no header to tell its starts and ends by, and no duration is given")
    if not _may_be_t_i_j(table):
        raise _ask(table, "has no header, and its first column may not be the time")
    return [0, 1, 2]


def _named(table: Table) -> list[int]:
    keys = [name_key(name) for name in table.names]
    starts, ends = ([at for at, key in enumerate(keys) if key in names] for names in (_STARTS, _ENDS))
    others = [at for at, key in enumerate(keys) if at not in starts + ends and key not in ("", "unnamed:0")]
    pair = next(named_pairs([table.names[at] for at in others]), (0, 1) if len(others) == 2 else None)
    if len(starts) != 1 or len(ends) > 1 or pair is None:
        raise _ask(table, f"has the columns {', '.join(table.names[:12])}")
    return [*starts, others[pair[0]], others[pair[1]], *ends]


def _may_be_t_i_j(table: Table) -> bool:
    """`i j t` is as common. Nodes stand in both of their columns, unless a record is tiny or of two kinds."""
    first, second, third = (table.cells(at)[:: max(len(table) // _SAMPLE, 1)] for at in range(3))
    if not _may_be_times(first) or not _may_be_times(third):
        return _may_be_times(first)
    as_t_i_j, as_i_j_t = likeness(second, third), likeness(first, second)
    is_varied = as_t_i_j > 0 or len(first.unique()) >= len(third.unique())
    numbers = parsed(first, pa.float64())
    is_rising = numbers is None or bool((np.diff(numbers) >= 0).all())
    return as_t_i_j > 2 * as_i_j_t or (is_rising and as_t_i_j >= as_i_j_t and is_varied)


def _may_be_times(cells: pa.Array) -> bool:
    return bool(matches(cells[:100], r"^[+-]?[\d.]+$|^\d\S*[-/.:,e]|\d{4}").mean() > 0.5)


def _ask(table: Table, why: str) -> InputError:
    return InputError(
        f"{table.source} {why}; give --columns (in Python, columns=) the time, the two nodes and any end: "
        "1,2,3 for t i j, 3,1,2 for i j t, or 3,1,2,4 for i j start end"
    )
