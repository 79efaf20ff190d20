"""How far an outbreak gets."""

from collections.abc import Sequence
from types import MappingProxyType

import numpy as np

from estimators.seeds.streams import Streams
from raysim.analysis.measures import Mean
from raysim.engine.definition.experiment import Columns, Point
from raysim.engine.definition.replay import only_row
from raysim.experiments.outbreak_replay import OutbreakReplay
from raysim.experiments.scene import NetworkChoice, Scene, Spreading
from raysim.experiments.spreading import SpreadingExperiment


class RumourSize(SpreadingExperiment):
    """The share of the largest component that one outbreak of any process reaches."""

    name = "rumour_size"
    declared = MappingProxyType({"the experiment rumour_size": "version 1"})
    parameters = MappingProxyType({})
    measures = (Mean("size", lowest=0, highest=1),)

    def prepare(self, points: Sequence[Point]) -> tuple[NetworkChoice, list[Spreading]]:
        return self.network_of(points[0]), list(map(self.spreading_of, points))

    def run(self, streams: Streams, batch: tuple[NetworkChoice, list[Spreading]]) -> Columns:
        scene = Scene(batch[0], streams)
        return _columns(scene, [scene.spread(spreading).size for spreading in batch[1]])

    def replay(self, streams: Streams, point: Point) -> OutbreakReplay:
        scene, spreading = Scene(self.network_of(point), streams), self.spreading_of(point)
        outbreak = scene.spread(spreading)
        row = only_row(_columns(scene, [outbreak.size]))
        return OutbreakReplay(row=row, outbreak=outbreak, process=spreading.process, draws=scene.draws)


def _columns(scene: Scene, sizes: list[float]) -> Columns:
    return {"size": np.array(sizes), "nodes": np.full(len(sizes), scene.network.nodes)}


rumour_size = RumourSize()
