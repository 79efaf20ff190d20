"""Sort a batch of localization points by the work that they can share. This is done once a shard."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from estimators.observe.sensors import Sensors
from estimators.source.methods import Method, find_method, method_name
from estimators.source.observations import Options
from raysim.engine.definition.experiment import Point
from raysim.experiments.scene import NetworkChoice, Spreading


class Lanes(NamedTuple):
    """The distinct inputs that some locators are to score, and the rows that each locator's results fill."""

    outbreaks: np.ndarray
    options: list[Options]
    fewest_reports: int
    uses: list[tuple[Method, np.ndarray, np.ndarray]]
    """A locator, the rows of the batch that it fills, and the lane of each."""


class ObserverGroup(NamedTuple):
    """Rows that have the same observers, sources and use of weights, and their distinct outbreaks."""

    outbreaks: list[tuple[Spreading, Sensors]]
    rows: np.ndarray
    outbreak_of_row: np.ndarray
    lanes: list[Lanes]


class Batch(NamedTuple):
    network: NetworkChoice
    rows: int
    groups: list[ObserverGroup]
    methods: dict[str, Method]


def batch_of(network: NetworkChoice, points: Sequence[Point], spreadings: Sequence[Spreading]) -> Batch:
    by_observers = defaultdict(list)
    for row, (point, (process, conditions)) in enumerate(zip(points, spreadings, strict=True)):
        observers = _key(point["placement"]), point["observer_density"]
        weights = process.weighted, process.weights_are_chances
        by_observers[observers, weights, conditions.source, conditions.sources].append(row)
    groups = [_group(rows, points, spreadings) for rows in by_observers.values()]
    used = {_key(point["method"]): point["method"] for point in points}.values()
    return Batch(network, len(points), groups, {method_name(method): find_method(method) for method in used})


def _group(rows: list[int], points: Sequence[Point], spreadings: Sequence[Spreading]) -> ObserverGroup:
    numbers: dict[Any, int] = {}
    outbreaks: list[tuple[Spreading, Sensors]] = []
    outbreak_of_row = {}
    for row in rows:
        point = points[row]
        key = spreadings[row], point["timing_noise"], point["missed_reports"]
        if key not in numbers:
            numbers[key] = len(outbreaks)
            outbreaks.append((spreadings[row], Sensors(**{name: point[name] for name in Sensors.settings()})))
        outbreak_of_row[row] = numbers[key]
    return ObserverGroup(
        outbreaks, np.array(rows), np.array([*outbreak_of_row.values()]), _lanes(outbreak_of_row, points)
    )


def _lanes(outbreak_of_row: dict[int, int], points: Sequence[Point]) -> list[Lanes]:
    """Find each locator's distinct inputs. Locators with the same ones share work."""
    by_method = defaultdict(list)
    for row in outbreak_of_row:
        by_method[_key(points[row]["method"])].append(row)
    lanes: dict[tuple[bytes, int], Lanes] = {}
    for rows in by_method.values():
        method = find_method(points[rows[0]]["method"])
        inputs = [
            (outbreak_of_row[row], (points[row]["nearest_observers"] or 0) * method.uses_nearest_observers)
            for row in rows
        ]
        distinct, lane_of_row = np.unique(inputs, axis=0, return_inverse=True)
        options, fewest = (
            [Options(nearest or None) for nearest in distinct[:, 1].tolist()],
            method.fewest_reports,
        )
        shared = lanes.setdefault((distinct.tobytes(), fewest), Lanes(distinct[:, 0], options, fewest, []))
        shared.uses.append((method, np.array(rows), lane_of_row.ravel()))
    return list(lanes.values())


def _key(choice: Any) -> str | int:
    """A user's callable object need not be hashable."""
    return choice if isinstance(choice, str) else id(choice)
