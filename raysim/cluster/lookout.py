"""Read the beacons of Ray's workers, and end a worker that has run for too long."""

import math
import shutil
import time
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysim.cluster.beacon import Mark, end_process, marks_in
from raysim.cluster.worker import session_folder, this_node

_HERE_SECONDS, _AWAY_SECONDS = 0.1, 1.0
"""Between two looks at this machine's beacons, and at another's."""
_QUIET_SECONDS = 30.0
"""An idle node is left alone once no piece has begun or ended for this long, so that it can be given back."""


def beacon_folder(key: str) -> Path:
    return session_folder() / f"beacons-{key}-{this_node()}"


class Lookout:
    """Other machines are asked by tasks that need no core, and are never waited for."""

    def __init__(self) -> None:
        self.key, self._here = uuid.uuid4().hex, this_node()
        self._seen: dict[str, list[Mark]] = {}
        self._asked: dict[str, ray.ObjectRef] = {}
        self._looked_here = self._changed = -math.inf
        self._looked_away = time.monotonic()

    def note_change(self) -> None:
        self._changed = time.monotonic()

    def marks(self, nodes: Collection[str]) -> list[Mark]:
        """As last seen. A worker that has died leaves its mark behind, so check the tickets."""
        now = time.monotonic()
        if now - self._looked_here > _HERE_SECONDS:
            self._looked_here, self._seen[self._here] = now, _marks_here(self.key)
            self._take_answers()
        if now - self._looked_away > _AWAY_SECONDS:
            self._looked_away = now
            for node in set(nodes) - {self._here, *self._asked}:
                if self._seen.get(node) or now - self._changed < _QUIET_SECONDS:
                    self._asked[node] = _on(node, _marks_here, self.key)
        return [mark for marks in self._seen.values() for mark in marks]

    def end(self, mark: Mark) -> None:
        if mark.node == self._here:
            end_process(mark.pid)
        else:
            with suppress(ray.exceptions.RayError):
                ray.get(_on(mark.node, end_process, mark.pid), timeout=10)

    def close(self) -> None:
        shutil.rmtree(beacon_folder(self.key), ignore_errors=True)

    def _take_answers(self) -> None:
        asked = list(self._asked.values())
        ready = set(ray.wait(asked, num_returns=len(asked), timeout=0)[0]) if asked else set()
        for node in [node for node, answer in self._asked.items() if answer in ready]:
            self._seen[node] = []
            with suppress(ray.exceptions.RayError):  # the pool deals with lost nodes
                self._seen[node] = ray.get(self._asked.pop(node))


def _marks_here(key: str) -> list[Mark]:
    return marks_in(str(beacon_folder(key)), this_node())


@ray.remote(num_cpus=0, max_retries=0)
def _call(function: Callable[[Any], Any], argument: Any) -> Any:
    return function(argument)


def _on(node: str, function: Callable[[Any], Any], argument: Any) -> ray.ObjectRef:
    pinned = NodeAffinitySchedulingStrategy(node, soft=False)
    return _call.options(scheduling_strategy=pinned).remote(function, argument)
