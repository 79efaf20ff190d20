"""Join a sweep's definition with what a folder already holds."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from estimators.errors import InputError, check_choice
from estimators.names import name_of
from raysim.analysis.measures import to_json
from raysim.analysis.selection import matches
from raysim.engine.definition.experiment import REQUIRED
from raysim.engine.definition.points import Points, check_stored_apart
from raysim.engine.definition.sweep import Definition
from raysim.engine.identity.alignment import as_in_folder
from raysim.engine.identity.matching import as_stored
from raysim.store.columns import ERROR, is_plain
from raysim.store.manifest import Manifest, in_order
from raysim.store.parts import Parts

logger = logging.getLogger(__name__)

_MEND = "change that back, or choose another folder"


def manifest_of(sweep: Definition) -> Manifest:
    """As for a new folder, but with no code yet."""
    experiment, points = sweep.protocol, sweep.expanded
    return Manifest(
        experiment=experiment.name,
        seed=sweep.seed,
        parameters=points.columns,
        dates=points.dates(),
        unrepeatable=list(sweep.unrepeatable),
        points=points.stored,
        targets=dict.fromkeys(points.values, sweep.realizations),
        definition={
            "name": sweep.name or experiment.name,
            "realizations": sweep.realizations,
            "until": dataclasses.asdict(sweep.until) if sweep.until else None,
            "labels": [parameter.label for parameter in experiment.parameters.values() if parameter.label],
            "defaulted": [name for name in experiment.parameters if name not in sweep.given],
            "is_listed": len(sweep.points) > 1,
            "records_failures": sweep.on_error == "record",
            "mean_of_all": not experiment.measures,
            "measures": [to_json(measure) for measure in (*experiment.measures, *sweep.measures)],
            "charts": [dataclasses.asdict(chart) for chart in sweep.charts or experiment.charts],
            "titles": dict(experiment.titles),
        },
    )


def continued(sweep: Definition, new: Manifest, parts: Parts) -> tuple[Manifest, Points]:
    """The folder's manifest with the sweep's points and definition, and those points under its ids.

    Raises if no change of code could make the two one study.
    """
    old, folder = parts.manifest, parts.folder
    if old.seed != new.seed:
        raise InputError(f"{folder} was made with seed {old.seed}, not {new.seed}; {_MEND}")
    old = _with_new_parameters(sweep, old, parts)
    records_failures = old.definition["records_failures"] or new.definition["records_failures"]
    if records_failures and ERROR in (*old.parameters, *(field.name for field in old.outputs(parts.schema))):
        raise InputError(
            f'{folder} has an output {ERROR}, which on_error="record" needs; choose another folder'
        )
    aligned = as_in_folder(sweep.expanded, old)
    order = [new.parameters.index(name) for name in old.parameters]
    points = {point: [values[i] for i in order] for point, values in aligned.stored.items()}
    _check_values(points, old, new, parts)
    new_versions = [versions for versions in new.versions if versions not in old.versions]
    if new_versions:
        logger.warning("Package versions have changed since %s was begun; its manifest lists both.", folder)
    joined = dataclasses.replace(
        old,
        unrepeatable=list(dict.fromkeys([*old.unrepeatable, *new.unrepeatable])),
        points=in_order(old.points, points),
        targets=dict.fromkeys(points, sweep.realizations),
        definition=new.definition | {"records_failures": records_failures},
        versions=old.versions + new_versions,
    )
    return joined, aligned


def points_named(manifest: Manifest, values: Mapping[str, Any]) -> frozenset[int]:
    """Those at which each parameter has its value, or one of its list of values."""
    if not values:
        return frozenset()
    table, chosen = manifest.points_table(), np.ones(len(manifest.points), bool)
    for name, given in values.items():
        check_choice("parameter", name, manifest.parameters)
        wanted = given if isinstance(given, list) else [given]
        chosen &= np.any(
            [matches(table[name], name, as_stored(manifest, name, one)) for one in wanted], axis=0
        )
    if not chosen.any():
        raise InputError(f"no point has all of {dict(values)}; see the summary for those that exist")
    return frozenset(np.array(list(manifest.points))[chosen].tolist())


def _with_new_parameters(sweep: Definition, old: Manifest, parts: Parts) -> Manifest:
    """A new parameter had its default in the stored rows, or else its one value."""
    points, added = sweep.expanded, {}
    for position, (name, parameter) in enumerate(
        zip(points.columns, sweep.protocol.parameters.values(), strict=True)
    ):
        if name in old.parameters or name in parts.schema.names:
            continue
        if parameter.default is not REQUIRED and not parameter.label:
            default = parameter.check(name, parameter.default)
            added[name] = default if is_plain(default) else name_of(default)
        elif len(values := {each[position] for each in points.stored.values()}) == 1:
            (added[name],) = values
    if {*old.parameters, *added} != set(points.columns):
        made_with = f"the parameters {', '.join(old.parameters)}, not {', '.join(points.columns)}"
        if old.experiment != sweep.protocol.name:
            made_with = f"the experiment {old.experiment}, not {sweep.protocol.name}"
        raise InputError(f"{parts.folder} was made with {made_with}; {_MEND}")
    if not added:
        return old
    return dataclasses.replace(
        old,
        parameters=[*old.parameters, *added],
        added=old.added | added,
        points={point: [*values, *added.values()] for point, values in old.points.items()},
    )


def _check_values(points: dict[int, list[Any]], old: Manifest, new: Manifest, parts: Parts) -> None:
    for position, name in enumerate(old.parameters):
        if old.first_format > 1:
            check_stored_apart(name, [each[position] for each in (*old.points.values(), *points.values())])
        if (
            name in old.dates
            and name not in new.dates
            and any(each[position] is not None for each in points.values())
        ):
            raise InputError(f"{name} is a date in {parts.folder}; give dates, or choose another folder")
    if twin := _near_twin(points, old.points):
        logger.warning(
            "%s has the point %s, which differs from %s by rounding alone; both are kept.",
            parts.folder,
            *twin,
        )


def _near_twin(points: dict[int, list[Any]], old: dict[int, list[Any]]) -> tuple[list[Any], list[Any]] | None:
    """An old point and a new one that would print alike, as 0.3 and the third of `arange(0.1, 1, 0.1)` do."""

    def rounded(values: list[Any]) -> tuple[Any, ...]:
        return tuple(float(f"{value:.13g}") if isinstance(value, float) else value for value in values)

    new = {rounded(values): values for point, values in points.items() if point not in old}
    if not new:
        return None
    return next(((values, new[key]) for values in old.values() if (key := rounded(values)) in new), None)
