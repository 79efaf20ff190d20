"""A user's table of who reacted when, as features and cascades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from estimators.errors import InputError, check_choice
from estimators.hidden.inputs.flows import Flows, check_size
from raysim.files.columns import Column
from raysim.files.tables import Table, name_key, read_table
from raysim.files.times import Times, read_times

_ID_NAMES = ("id", "person", "personid", "user", "userid", "name", "node")
_TOTALS = ("total", "totals", "grandtotal", "sum")
_STATUS_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True, kw_only=True)
class Columns:
    """What a table's columns mean, as the options of `raysim infer` say it."""

    features: Sequence[str]
    time: Sequence[str] = ()
    categorical: Sequence[str] = ()
    id: str | None = None
    cascade: str | None = None
    status: Sequence[str] = ()
    at: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.features:
            raise InputError("--features names no column; give at least one")
        for name in self.categorical:
            check_choice("feature in --categorical", name, self.features)
        if bool(self.time) == bool(self.at):
            raise InputError(
                "give --time with the columns of times, or else --status with --at for snapshots"
            )
        if self.at and len(self.at) != len(self.status):
            raise InputError(
                f"--at has {len(self.at)} times for {len(self.status)} --status columns; give one for each"
            )
        if self.time and (self.status or self.cascade) and max(len(self.time), len(self.status)) > 1:
            raise InputError(
                "with --status or --cascade, give one --time column and at most one --status column"
            )
        if self.cascade and not self.id and not self.status:
            raise InputError("--cascade needs --id, the column that says whose event each row is")
        used = [name_key(name) for name in (*self.features, *self.events)]
        if twice := [name for name in (*self.features, *self.events) if used.count(name_key(name)) > 1]:
            raise InputError(f"the column {twice[0]!r} is named twice; give each column one role")

    @property
    def events(self) -> list[str]:
        return [*self.time, *self.status, *filter(None, (self.id, self.cascade))]


@dataclass(frozen=True, eq=False)
class Adoption:
    """One row of `features` a person. `ids` are their labels, if the table has any."""

    features: pd.DataFrame
    flows: Flows
    ids: np.ndarray | None
    times: Times


def read_adoption(
    path: str,
    columns: Columns,
    *,
    people: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    **grid: str | None,
) -> Adoption:
    """Read a table of first reactions, a log or snapshots. `grid` may give a start, a step and an end.

    `people` is another table with everybody's id and features, for a log that has events alone.
    """
    if people and not columns.id:
        raise InputError("--people needs --id, the column that both tables have")
    table = read_table(path, [*columns.events, *([] if people else columns.features)], encoding=encoding)
    roster = read_table(people, [str(columns.id), *columns.features], encoding=encoding) if people else table
    _refuse_total(roster)
    features = pd.DataFrame(
        {name: _feature(roster.column(name), name in columns.categorical) for name in columns.features}
    )
    time_columns = [table.column(name) for name in columns.time] or [_listed("--at", columns.at)]
    times = read_times(time_columns, date_order=date_order)
    notes: list[str] = []
    ids, person = None, np.arange(len(table))
    if columns.id:
        owner, ids = pd.factorize(_labels(roster.column(columns.id)))
        features = _merged(features, owner, notes)
        person = _positions(table.column(columns.id), ids, roster) if people else owner
    else:
        notes += _repeats(table)
    cascade = (
        _labels(table.column(columns.cascade), times.values[:, 0] if columns.time else None)
        if columns.cascade
        else None
    )
    if columns.status:
        if given := [name for name, value in grid.items() if value is not None]:
            raise InputError(f"--{given[0]} has no effect on snapshots, whose times are given; leave it out")
        flows = _snapshots(table, columns, len(features), person, cascade, times)
    else:
        firsts = _first_reactions(
            pd.DataFrame(times.values, columns=list(columns.time)), len(features), person, cascade, notes
        )
        settings: dict[str, Any] = {
            name: times.step(value) if name == "step" else times.shown(times.read_moment(value, f"--{name}"))
            for name, value in grid.items()
            if value is not None
        }
        flows = Flows.from_times({name: times.shown(firsts[name].to_numpy()) for name in firsts}, **settings)
    return Adoption(features, replace(flows, notes=(*notes, *flows.notes)), ids, times)


def _refuse_total(table: Table) -> None:
    """A spreadsheet's last row of sums would pass for a person."""
    labels = table.column_at(0)
    if name_key(labels.cells[-1].as_py()).rstrip(":") in _TOTALS:
        raise labels.error(len(table) - 1, ", which looks like a row of totals; remove it, or rename it")


def _feature(column: Column, categorical: bool) -> Any:
    """Numbers if most of its cells are, or if its text is too varied to be categories."""
    numeric, given = column.is_number(), (~column.missing).sum()
    mend = "give a number, leave the cell empty, or name the column in --categorical"
    if numeric.sum() == given:
        return pd.Categorical(column.numbers()) if categorical else column.numbers(mend)
    text = pd.Series(column.text()).mask(column.empty)
    is_varied = text.nunique() > max(given / 2, 25) or text[numeric].nunique() > 10
    if not categorical and (2 * numeric.sum() >= given or is_varied):
        return column.numbers(mend)
    return pd.Categorical(text)


def _labels(column: Column, times: np.ndarray | None = None) -> np.ndarray:
    """A row without a time needs no cascade."""
    lacking = column.empty if times is None else column.empty & ~np.isnan(times)
    if lacking.any():
        raise column.error(int(lacking.argmax()), "; fill it in, or remove the row")
    return column.text()


def _listed(name: str, cells: Sequence[str]) -> Column:
    return Column(name, pa.array(cells, pa.large_string()), np.zeros(len(cells), int), "")


def _positions(column: Column, ids: np.ndarray, roster: Table) -> np.ndarray:
    positions = pd.Index(ids).get_indexer(_labels(column))
    if (positions < 0).any():
        raise column.error(int(positions.argmin()), f", who is not in {roster.source}; add them there")
    return positions


def _merged(features: pd.DataFrame, owner: np.ndarray, notes: list[str]) -> pd.DataFrame:
    """One row a person, with the first value that they have of each feature."""
    if owner.max() + 1 == len(owner):
        return features
    by_person = features.groupby(owner)
    notes.append(f"{len(owner):,} rows are {by_person.ngroups:,} people, in the order of their first rows.")
    if differing := int((by_person.nunique() > 1).any(axis=1).sum()):
        notes.append(
            f"{differing:,} people have rows with different features; the first value of each is used."
        )
    return by_person.first()


def _repeats(table: Table) -> list[str]:
    """Without --id every row is a person, which deserves a word if a column of labels says otherwise."""
    for position, name in enumerate(table.names):
        if name_key(name) in _ID_NAMES and (repeats := len(table) - len(table.cells(position).unique())):
            return [
                f"Column {name!r} repeats an earlier value in {repeats:,} rows. Each row was taken as a "
                f"person of its own; to merge such duplicates, give --id {name}."
            ]
    return []


def _first_reactions(
    times: pd.DataFrame, people: int, person: np.ndarray, cascade: np.ndarray | None, notes: list[str]
) -> pd.DataFrame:
    """People × cascades."""
    if cascade is None:
        firsts = times if np.array_equal(person, np.arange(people)) else times.groupby(person).min()
    else:
        timed = times.iloc[:, 0].notna().to_numpy()
        if not timed.any():
            raise InputError(f"{times.columns[0]!r} has no events; give a column with the times of reactions")
        check_size(people, len(set(cascade[timed])), bytes_each=40)
        firsts = times.iloc[timed, 0].groupby([person[timed], cascade[timed]]).min().unstack()
        firsts = firsts[pd.unique(cascade[timed])]
    if later := int(times.count().sum() - firsts.count().sum()):
        notes.append(f"{later:,} events are not their person's first in a cascade, and are not used.")
    return firsts.reindex(range(people))


def _snapshots(
    table: Table, columns: Columns, people: int, person: np.ndarray, cascade: np.ndarray | None, times: Times
) -> Flows:
    statuses = np.concatenate([_statuses(table.column(name)) for name in columns.status])
    moments = times.values[:, 0].repeat(len(table)) if columns.at else times.values[:, 0]
    if columns.time and (untimed := np.isnan(moments) & ~np.isnan(statuses)).any():
        raise table.column(columns.time[0]).error(
            int(untimed.argmax()), "; give the time of that row's status"
        )
    rounds = len(columns.status)
    labels = None if cascade is None else np.tile(cascade, rounds)
    return Flows.from_observations(
        people, np.tile(person, rounds), times.shown(moments), statuses, cascade=labels
    )


def _statuses(column: Column) -> np.ndarray:
    mend = "give 0 or 1, or leave the cell empty for a person not seen"
    if column.is_number().any():
        values = column.numbers(mend)
    else:
        values = pd.Series(column.text()).str.lower().map(_STATUS_WORDS).to_numpy(np.float64)
    if (wrong := ~column.missing & (values != 0) & (values != 1)).any():
        raise column.error(int(wrong.argmax()), f"; {mend}")
    return values
