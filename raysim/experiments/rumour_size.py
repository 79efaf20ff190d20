"""How far a rumour gets."""

from collections.abc import Sequence

import numpy as np

from raysim.engine.experiment import Columns, Experiment, Point
from raysim.engine.measures import Mean
from raysim.engine.streams import Streams
from raysim.experiments.rumour import RUMOUR_PARAMETERS, RUMOUR_TITLES, Scene, rates_of
from raysim.networks.erdos_renyi import ErdosRenyi
from raysim.spreading.rumour import final_size


class RumourSize(Experiment):
    """The share of the largest component that one outbreak reaches, from a uniformly drawn source."""

    name = "rumour_size"
    parameters = RUMOUR_PARAMETERS
    shared = ("network",)
    measures = (Mean("size", lowest=0, highest=1),)
    titles = RUMOUR_TITLES

    def run(self, streams: Streams, batch: Sequence[Point]) -> Columns:
        scene = Scene.draw(batch[0]["network"], streams)
        return {
            "size": np.array([final_size(scene.arrival_times(rates_of(point))) for point in batch]),
            "nodes": np.full(len(batch), scene.network.nodes),
        }

    def warm_up(self) -> None:
        defaults = {name: parameter.default for name, parameter in self.parameters.items()}
        self.run(Streams(0, 0), [defaults | {"network": ErdosRenyi(4, 3), "beta": 0.5}])


rumour_size = RumourSize()
