"""A sweep's points as a folder knows them."""

import dataclasses
from collections import Counter

from estimators.errors import InputError
from estimators.names import name_of
from raysim.engine.definition.experiment import Experiment
from raysim.engine.definition.points import Points
from raysim.store.code import EXPERIMENT, Names, changed_names, is_hash, split_key
from raysim.store.columns import point_id
from raysim.store.manifest import Manifest


def as_in_folder(points: Points, manifest: Manifest) -> Points:
    """With the names and the ids that a folder has for them."""
    names = _names_in_format_1(points) if manifest.first_format == 1 else {}
    if not names and (
        points.values.keys() <= manifest.points.keys() or not (manifest.added or manifest.first_format == 1)
    ):
        return points
    known = manifest.ids_by_value()
    inputs = {
        f"{names[key][0]} {names[key][1]}" if key in names else key: item
        for key, item in points.inputs.items()
    }
    aligned = dataclasses.replace(points, values={}, stored={}, inputs=inputs)
    for point, values in points.stored.items():
        pairs = zip(points.columns, values, strict=True)
        stored = [names.get(f"{name} {value}", (name, value))[1] for name, value in pairs]
        by_value = point_id(points.columns, stored)
        there = known.get(by_value, by_value)
        aligned.values[there], aligned.stored[there] = points.values[point], stored
    return aligned


def with_stored_points(points: Points, manifest: Manifest, experiment: Experiment) -> Points:
    """Also the folder's other points, but for those with an object or a version that is not at hand."""
    at_hand = {EXPERIMENT, *points.inputs, *points.declared}
    lacking = {
        key
        for key, names in manifest.fingerprints().items()
        if key not in at_hand and not _is_current(key, names, experiment)
    }
    order = [manifest.parameters.index(name) for name in points.columns]
    joined = dataclasses.replace(points, values=dict(points.values), stored=dict(points.stored))
    for point in manifest.points.keys() - points.values.keys():
        stored = [manifest.points[point][position] for position in order]
        keys = [f"{name} {value}" for name, value in zip(points.columns, stored, strict=True)]
        if lacking.isdisjoint(keys):
            joined.stored[point] = stored
            joined.values[point] = dict(
                zip(points.columns, map(points.inputs.get, keys, stored), strict=True)
            )
    return joined


def _names_in_format_1(points: Points) -> dict[str, tuple[str, str]]:
    """For each input that had another name then, its column and that name."""
    names, namesakes = {}, Counter[tuple[str, str]]()
    for key, value in points.inputs.items():
        home, _ = split_key(key, points.columns)
        name = name_of(value, as_in_format_1=True)
        namesakes[home, name] += 1
        names[key] = home, name if namesakes[home, name] == 1 else f"{name} ({namesakes[home, name]})"
    return {key: pair for key, pair in names.items() if key != " ".join(pair)}


def _is_current(key: str, names: Names, experiment: Experiment) -> bool:
    """Whether a stored value is a plain one that still means what it did."""
    for name, parameter in experiment.parameters.items():
        if parameter.declared and key.startswith(prefix := f"{parameter.label or name} "):
            try:
                return not changed_names(
                    names, parameter.declared(parameter.check(name, key.removeprefix(prefix)))
                )
            except InputError:
                return False
    return not any(map(is_hash, names.values()))
