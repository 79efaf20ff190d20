"""The course of an outbreak: how many nodes are in each state over time, its peak and its tree."""

import functools
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_flag, check_integer, check_positive
from estimators.graph.contacts import Contacts
from estimators.process.outbreak import STATES, Outbreak
from estimators.seeds.streams import Streams
from estimators.settings import optional
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Mean
from raysim.engine.definition.experiment import Columns, Parameter, Point
from raysim.engine.definition.replay import only_row
from raysim.experiments.outbreak_replay import OutbreakReplay
from raysim.experiments.scene import NetworkChoice, Scene, Spreading
from raysim.experiments.spreading import SpreadingExperiment

MAX_SAMPLES = 100_000


class _Recording(NamedTuple):
    spreading: Spreading
    horizon: float | None
    samples: int
    tree: bool


class OutbreakCurves(SpreadingExperiment):
    """One outbreak of any process, with the share of nodes in each state at `samples` even times.

    The times run from the start to `horizon` after it. That is by default `until` on a static network, and
    the length of the record on contacts. With `tree`, a row also has each node's infector and time.
    """

    name = "outbreak_curves"
    declared = MappingProxyType({"the experiment outbreak_curves": "version 1"})
    parameters = MappingProxyType(
        {
            "horizon": Parameter(optional(check_positive), None),
            "samples": Parameter(functools.partial(check_integer, low=2, high=MAX_SAMPLES), 101),
            "tree": Parameter(check_flag, False),
        }
    )
    measures = (
        *(Mean(name, lowest=0, highest=1) for name in ("size", "peak")),
        *(Mean(name, lowest=0) for name in ("peak_time", "duration", "generations", "time")),
        *(Mean(name, lowest=0, highest=1) for name in STATES),
    )
    charts = (Chart("I", along="time"), Chart("S", along="time"))
    titles = MappingProxyType(
        {letter: f"share {name}" for letter, name in STATES.items()}
        | {"time": "time since the start", "peak": "peak share infectious", "peak_time": "time of the peak"}
    )

    def check(self, point: Point) -> None:
        super().check(point)
        is_timed = getattr(point["network"], "timed", True)  # what a function will return is not known yet
        if not is_timed:
            _horizon(self._recording(point), None)

    def prepare(self, points: Sequence[Point]) -> tuple[NetworkChoice, list[_Recording]]:
        return self.network_of(points[0]), list(map(self._recording, points))

    def run(self, streams: Streams, batch: tuple[NetworkChoice, list[_Recording]]) -> Columns:
        scene = Scene(batch[0], streams)
        rows = [_row(scene.spread(recording.spreading), recording) for recording in batch[1]]
        return {name: [row.get(name) for row in rows] for name in max(rows, key=len)}

    def replay(self, streams: Streams, point: Point) -> OutbreakReplay:
        scene, recording = Scene(self.network_of(point), streams), self._recording(point)
        outbreak = scene.spread(recording.spreading)
        row = only_row({name: [value] for name, value in _row(outbreak, recording).items()})
        return OutbreakReplay(
            row=row, outbreak=outbreak, process=recording.spreading.process, draws=scene.draws
        )

    def _recording(self, point: Point) -> _Recording:
        return _Recording(self.spreading_of(point), point["horizon"], point["samples"], point["tree"])


def _horizon(recording: _Recording, network: Any) -> float:
    horizon = recording.horizon or (
        network.span if isinstance(network, Contacts) else recording.spreading.conditions.until
    )
    if horizon is None or horizon == np.inf:
        raise InputError(
            "outbreak_curves needs horizon, the time that its curves cover, or until; set one in fixed"
        )
    return float(horizon)


def _row(outbreak: Outbreak, recording: _Recording) -> dict[str, Any]:
    times = np.linspace(0, _horizon(recording, outbreak.network), recording.samples)
    moments, depths = outbreak.start + times, outbreak.generations  # a user's process names no infectors
    shares = np.where(moments <= outbreak.until, outbreak.counts(moments) / outbreak.network.nodes, np.nan)
    row = {
        "size": outbreak.size,
        "peak": outbreak.peak,
        "peak_time": outbreak.peak_time - outbreak.start,
        "duration": outbreak.duration,
        "generations": int(depths.max()) if np.count_nonzero(depths >= 0) == outbreak.reached else None,
        "nodes": outbreak.network.nodes,
        "time": times,
    } | dict(zip(STATES, shares, strict=True))
    if recording.tree:
        row |= {"infectors": outbreak.infectors, "arrival_times": outbreak.arrival_times}
    return row


outbreak_curves = OutbreakCurves()
