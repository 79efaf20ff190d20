"""Sort a batch of localization points by the work that they can share. This is done once a shard."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from estimators.source.edge_rates import WEIGHTS
from estimators.source.methods import Method, find_method
from raysim.engine.definition.experiment import Point
from raysim.experiments.rumour import model_of
from raysim.spreading.model import Model


class Lanes(NamedTuple):
    """The distinct inputs that some locators are to score, and the rows that each locator's results fill."""

    outbreaks: np.ndarray
    nearest_observers: np.ndarray
    """0 for the default."""
    uses: list[tuple[Method, np.ndarray, np.ndarray]]
    """A locator, the rows of the batch that it fills, and the lane of each."""


class Watch(NamedTuple):
    """The rows of a batch that have the same observers, and the distinct outbreaks as those report them."""

    placement: Any
    density: float
    models: list[Model]
    timing_noise: np.ndarray | None
    """(outbreaks, 1), or None if all are 0."""
    missed_reports: np.ndarray | None
    rows: np.ndarray
    outbreak_of_row: np.ndarray
    lanes: list[Lanes]


class Batch(NamedTuple):
    network: Any
    rows: int
    watches: list[Watch]


def batch_of(points: Sequence[Point]) -> Batch:
    by_observers = defaultdict(list)
    for row, point in enumerate(points):
        weights = point["weighted"], point["beta"] == WEIGHTS  # a locator is told one set of edge rates
        by_observers[_key(point["placement"]), point["observer_density"], weights].append(row)
    return Batch(points[0]["network"], len(points), [_watch(rows, points) for rows in by_observers.values()])


def _watch(rows: list[int], points: Sequence[Point]) -> Watch:
    outbreaks: dict[tuple[Model, float, float], int] = {}
    outbreak_of_row = [
        outbreaks.setdefault(
            (model_of(point), point["timing_noise"], point["missed_reports"]), len(outbreaks)
        )
        for point in map(points.__getitem__, rows)
    ]
    models, *faults = zip(*outbreaks, strict=True)
    noise, missed = (np.array(levels)[:, None] if any(levels) else None for levels in faults)
    first, lanes = points[rows[0]], _lanes(dict(zip(rows, outbreak_of_row, strict=True)), points)
    return Watch(
        placement=first["placement"],
        density=first["observer_density"],
        models=list(models),
        timing_noise=noise,
        missed_reports=missed,
        rows=np.array(rows),
        outbreak_of_row=np.array(outbreak_of_row),
        lanes=lanes,
    )


def _lanes(outbreak_of_row: dict[int, int], points: Sequence[Point]) -> list[Lanes]:
    """Find each locator's distinct inputs. Locators with the same ones share work."""
    by_method = defaultdict(list)
    for row in outbreak_of_row:
        by_method[_key(points[row]["method"])].append(row)
    lanes: dict[bytes, Lanes] = {}
    for rows in by_method.values():
        method = find_method(points[rows[0]]["method"])
        inputs = [
            (outbreak_of_row[row], (points[row]["nearest_observers"] or 0) * method.uses_nearest_observers)
            for row in rows
        ]
        distinct, lane_of_row = np.unique(inputs, axis=0, return_inverse=True)
        shared = lanes.setdefault(distinct.tobytes(), Lanes(distinct[:, 0], distinct[:, 1], []))
        shared.uses.append((method, np.array(rows), lane_of_row.ravel()))
    return list(lanes.values())


def _key(choice: Any) -> str | int:
    """A user's callable object need not be hashable."""
    return choice if isinstance(choice, str) else id(choice)
