"""Find one stored row, compute it again, and hold the two against each other."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError, check_choice, check_integer
from estimators.names import listed
from raysim.analysis.selection import matches
from raysim.analysis.view import ResultsView
from raysim.engine.definition.points import Points
from raysim.engine.definition.reading import read_code
from raysim.engine.definition.replay import Replay
from raysim.engine.definition.sweep import Definition
from raysim.engine.identity.alignment import as_in_folder
from raysim.engine.identity.matching import as_stored
from raysim.engine.work.shards import replayed
from raysim.store.agreement import Difference, are_same
from raysim.store.code import EXPERIMENT, changed_names
from raysim.store.columns import DATE, REALIZATION, is_plain
from raysim.store.coverage import Block
from raysim.store.manifest import Manifest

logger = logging.getLogger(__name__)


def replay_row(
    sweep: Definition,
    results: ResultsView,
    row: Mapping[str, Any] | None,
    values: Mapping[str, Any],
    *,
    check: bool,
) -> Replay:
    """`row` may hold outputs too, which are passed over. The seed is the folder's."""
    manifest = results.manifest
    if manifest.experiment != sweep.protocol.name:
        raise InputError(
            f"{results.folder} was made with {manifest.experiment}, not {sweep.protocol.name}; "
            "give the sweep that made it"
        )
    wanted = {**_naming_part(row, manifest), **values}
    if REALIZATION not in wanted:
        raise InputError(f"no {REALIZATION} is named; give its number, as in {REALIZATION}=0")
    realization = check_integer(REALIZATION, wanted.pop(REALIZATION), 0, 2**62)
    points = as_in_folder(sweep.expanded, manifest)
    point = _find_point(sweep, points, manifest, wanted)
    stored = _stored_outputs(results, point, realization)
    if check and stored is None and results.parts.failed.missing(point, realization, realization + 1):
        raise InputError(
            f"{results.folder} has {results.parts.coverage.count(point):,} realizations of that point, "
            f"counted from 0, and not number {realization}; to run it anyway, use check=False or --no-check"
        )
    changed = _changed(sweep, points, manifest, point)
    replay = replayed(sweep.protocol, manifest.seed, realization, points.values[point])
    if check and (difference := _difference(stored, replay.row, manifest)):
        cause = f"{changed} has changed" if changed else "it depends on more than its rng and parameters"
        raise InputError(
            f"the replay gives {difference}, so {cause}; to see it anyway, use check=False or --no-check"
        )
    if changed:
        logger.warning("Since the folder was made, %s has changed.", changed)
    parameters = dict(zip(points.columns, points.stored[point], strict=True))
    parameters |= {name: pa.scalar(parameters[name]).cast(DATE).as_py() for name in manifest.dates}
    return dataclasses.replace(replay, row=parameters | {REALIZATION: realization} | replay.row)


def _naming_part(row: Any, manifest: Manifest) -> dict[str, Any]:
    if row is None:
        return {}
    if isinstance(row, pa.Table) or hasattr(row, "columns"):
        if len(row) != 1:
            raise InputError(f"the table has {len(row):,} rows; give one")
        (row,) = row.to_pylist() if isinstance(row, pa.Table) else row.to_dict("records")
    if not hasattr(row, "keys"):
        raise InputError(
            f"the row is {row!r:.40}; give a row of the results, or name it as in {REALIZATION}=0"
        )
    named = {name: value for name, value in row.items() if name in (REALIZATION, *manifest.parameters)}
    return {name: None if value != value else value for name, value in named.items()}  # pandas' NaN for None


def _find_point(sweep: Definition, points: Points, manifest: Manifest, wanted: Mapping[str, Any]) -> int:
    table, ids = manifest.points_table(), np.array(list(manifest.points))
    chosen = np.ones(len(ids), bool)
    for name, value in wanted.items():
        name = check_choice("parameter", name, manifest.parameters)
        chosen &= matches(table[name], name, as_stored(manifest, name, _checked(sweep, name, value)))
    if not chosen.any():
        raise InputError("no point has all of those values; see the summary for those that exist")
    chosen &= np.isin(ids, list(points.values))
    if not chosen.any():
        raise InputError("the sweep no longer has that point; give the sweep that made it")
    if chosen.sum() > 1:
        fitting = table.filter(chosen)
        levels = {name: fitting[name].unique().to_pylist() for name in table.column_names}
        open_ones = [
            f"{name} ({', '.join(map(str, values[:4]))}{', ...' * (len(values) > 4)})"
            for name, values in levels.items()
            if len(values) > 1
        ]
        raise InputError(f"{chosen.sum():,} points fit; also name {' and '.join(open_ones)}")
    return int(ids[chosen][0])


def _checked(sweep: Definition, name: str, value: Any) -> Any:
    """An object as the experiment took it: a NetworkX graph, say, as a network."""
    checks = {parameter.label or key: parameter.check for key, parameter in sweep.protocol.parameters.items()}
    return value if is_plain(value) or name not in checks else checks[name](name, value)


def _stored_outputs(results: ResultsView, point: int, realization: int) -> dict[str, Any] | None:
    """None if the row is absent or has failed."""
    outputs = [field.name for field in results.manifest.outputs(results.parts.schema)]
    for row in results.parts.rows_in([Block((point,), realization, realization + 1)], outputs).to_pylist():
        return {name: row[name] for name in outputs}
    return None


def _changed(sweep: Definition, points: Points, manifest: Manifest, point: int) -> str | None:
    """What differs from the time of the run, of all that this point depends on."""
    reading, known = read_code(sweep.protocol, points), manifest.fingerprints()
    keys = [f"{name} {stored}" for name, stored in zip(points.columns, points.stored[point], strict=True)]
    for key in (*keys, EXPERIMENT):
        ignored = {*manifest.scratch, *reading.clocks}
        if key in known and (names := changed_names(known[key], reading.fingerprints.get(key, {}), ignored)):
            whole = f"the {key}" if key != EXPERIMENT else f"the code of {manifest.experiment}"
            others = [name for name in names if name not in (whole, f"the function {manifest.experiment}")]
            return f"{whole} ({listed(others)})" if others else whole
    return None


def _difference(stored: Mapping[str, Any] | None, row: Mapping[str, Any], manifest: Manifest) -> str | None:
    if stored is None:
        return "a row where the folder has a failure"
    names = list({**stored, **row})
    for name in [name for name in names if name not in manifest.unrepeatable] or names:
        if not are_same(stored.get(name), row.get(name)):
            then, now = Difference(name, [], [], stored.get(name), row.get(name)).values()
            return f"{now} where the folder has {then}"
    return None
