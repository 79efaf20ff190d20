"""How far a rumour gets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from estimators.seeds.streams import Streams
from raysim.analysis.measures import Mean
from raysim.engine.definition.experiment import Columns, Experiment, Point
from raysim.engine.definition.replay import only_row
from raysim.experiments.outbreak_replay import OutbreakReplay
from raysim.experiments.rumour import (
    RUMOUR_PARAMETERS,
    RUMOUR_TITLES,
    RUMOUR_VERSION,
    Scene,
    check_point,
    model_of,
)
from raysim.networks.erdos_renyi import ErdosRenyi
from raysim.spreading.model import Model
from raysim.spreading.rumour import final_size


class RumourSize(Experiment):
    """The share of the largest component that one outbreak reaches, from a uniformly drawn source."""

    name = "rumour_size"
    declared = RUMOUR_VERSION | {"the experiment rumour_size": "version 1"}
    parameters = RUMOUR_PARAMETERS
    shared = ("network",)
    measures = (Mean("size", lowest=0, highest=1),)
    titles = RUMOUR_TITLES

    def check(self, point: Point) -> None:
        check_point(point)

    def prepare(self, points: Sequence[Point]) -> tuple[Any, list[Model]]:
        return points[0]["network"], list(map(model_of, points))

    def run(self, streams: Streams, batch: tuple[Any, list[Model]]) -> Columns:
        network, models = batch
        return _sizes(Scene(network, streams), models)

    def replay(self, streams: Streams, point: Point) -> OutbreakReplay:
        scene = Scene(point["network"], streams)
        row = only_row(_sizes(scene, [model_of(point)]))
        return OutbreakReplay(row=row, outbreak=scene.outbreak, rates=scene.rates)

    def warm_up(self, points: Sequence[Point]) -> None:
        defaults = {name: parameter.default for name, parameter in self.parameters.items()}
        self.run(Streams(0, 0), self.prepare([defaults | {"network": ErdosRenyi(4, 3), "beta": 0.5}]))


def _sizes(scene: Scene, models: Sequence[Model]) -> Columns:
    return {
        "size": np.array([final_size(scene.spread(model)) for model in models]),
        "nodes": np.full(len(models), scene.network.nodes),
    }


rumour_size = RumourSize()
