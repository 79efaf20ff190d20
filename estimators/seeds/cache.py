"""Random numbers that several outbreaks or observers of one realization share."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from estimators.seeds.streams import Streams

Drawn = TypeVar("Drawn")


class SharedDraws:
    """Each purpose's numbers are drawn once, so an edge or a node has the same ones under all settings."""

    def __init__(self, seed: int, realization: int = 0) -> None:
        self.seed, self._realization = seed, realization
        self._drawn: dict[Hashable, Any] = {}

    @property
    def streams(self) -> Streams:
        return Streams(self.seed, self._realization)

    def once(self, key: Hashable, draw: Callable[[], Drawn]) -> Drawn:
        """What `draw` returned when it was first called under this key."""
        if key not in self._drawn:
            self._drawn[key] = draw()
        return self._drawn[key]

    def uniforms(self, purpose: str, size: int) -> np.ndarray:
        return self.once((purpose, "uniform"), lambda: self.streams.rng(purpose).random(size))

    def normals(self, purpose: str, size: int) -> np.ndarray:
        return self.once((purpose, "normal"), lambda: self.streams.rng(purpose).standard_normal(size))
