"""Sort a batch of localization points by the work that they can share. This is done once a shard."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from estimators.observe.sensors import Sensors
from estimators.observe.survey import Survey
from estimators.settings import Configurable
from estimators.source.assumption import Assumption
from estimators.source.briefing import Briefing
from estimators.source.method import Method
from estimators.source.methods import find_method, method_name
from estimators.source.observations import Options
from raysim.engine.definition.experiment import Point
from raysim.experiments.scene import NetworkChoice, Spreading

Part = TypeVar("Part", bound=Configurable)


class Lanes(NamedTuple):
    """The distinct inputs that some locators are to score, and the rows that each locator's results fill."""

    outbreaks: np.ndarray
    options: list[Options]
    fewest_reports: int
    uses: list[tuple[Method, np.ndarray, np.ndarray]]
    """A locator, the rows of the batch that it fills, and the lane of each."""


class ObserverGroup(NamedTuple):
    """Rows with the same observers, sources, briefing and use of weights, and their distinct outbreaks."""

    briefing: Briefing
    outbreaks: list[tuple[Spreading, Any]]
    """Each with its `Sensors` or its `Survey`."""
    assumptions: list[Assumption]
    """What locators are told of each one's process."""
    rows: np.ndarray
    outbreak_of_row: np.ndarray
    lanes: list[Lanes]


class Batch(NamedTuple):
    network: NetworkChoice
    rows: int
    groups: list[ObserverGroup]
    methods: dict[str, Method]
    is_snapshot: bool


def part_of(kind: type[Part], point: Point) -> Part:
    """With the settings that the point has, and the defaults of the others."""
    return kind(**{name: point[name] for name in kind.settings() if name in point})


def watch_of(point: Point) -> Sensors | Survey:
    return part_of(Survey, point) if _is_snapshot(point) else part_of(Sensors, point)


def batch_of(network: NetworkChoice, points: Sequence[Point], spreadings: Sequence[Spreading]) -> Batch:
    by_observers = defaultdict(list)
    for row, (point, (process, conditions)) in enumerate(zip(points, spreadings, strict=True)):
        observers = _keys(point, ["placement", "observer_density", *Briefing.settings()])
        weights = process.weighted, process.weights_are_chances
        by_observers[observers, weights, conditions.source, conditions.sources].append(row)
    groups = [_group(rows, points, spreadings) for rows in by_observers.values()]
    used = {_key(point["method"]): point["method"] for point in points}.values()
    is_snapshot = _is_snapshot(points[0])
    methods = {method_name(method): find_method(method, is_snapshot=is_snapshot) for method in used}
    return Batch(network, len(points), groups, methods, is_snapshot)


def _group(rows: list[int], points: Sequence[Point], spreadings: Sequence[Spreading]) -> ObserverGroup:
    numbers: dict[Any, int] = {}
    outbreaks: list[tuple[Spreading, Any]] = []
    outbreak_of_row = {}
    watching = [name for name in (*Sensors.settings(), *Survey.settings()) if name in points[0]]
    for row in rows:
        point = points[row]
        key = spreadings[row], _keys(point, watching)
        if key not in numbers:
            numbers[key] = len(outbreaks)
            outbreaks.append((spreadings[row], watch_of(point)))
        outbreak_of_row[row] = numbers[key]
    briefing = part_of(Briefing, points[rows[0]])
    assumptions = [briefing.assumption(spreading.process) for spreading, _ in outbreaks]
    return ObserverGroup(
        briefing,
        outbreaks,
        assumptions,
        np.array(rows),
        np.array([*outbreak_of_row.values()]),
        _lanes(outbreak_of_row, points),
    )


def _lanes(outbreak_of_row: dict[int, int], points: Sequence[Point]) -> list[Lanes]:
    """Find each locator's distinct inputs. Locators with the same ones share work."""
    by_method = defaultdict(list)
    for row in outbreak_of_row:
        by_method[_key(points[row]["method"])].append(row)
    lanes: dict[tuple[bytes, int], Lanes] = {}
    for rows in by_method.values():
        method = find_method(points[rows[0]]["method"], is_snapshot=_is_snapshot(points[0]))
        inputs = [
            (
                outbreak_of_row[row],
                (points[row].get("nearest_observers") or 0) * method.uses_nearest_observers,
            )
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


def _is_snapshot(point: Point) -> bool:
    return "observer_density" not in point


def _keys(point: Point, names: Sequence[str]) -> tuple[Any, ...]:
    return tuple([_key(point[name]) for name in names if name in point])


def _key(choice: Any) -> Any:
    """A user's table or callable object need not be hashable."""
    return choice if isinstance(choice, str | float | int) else (id(choice),)
