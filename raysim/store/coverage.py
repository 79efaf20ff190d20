"""Which realizations of which points exist."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Ranges = list[tuple[int, int]]


class Block(NamedTuple):
    """Realizations `start` to `stop - 1` of each of some points."""

    points: tuple[int, ...]
    start: int
    stop: int

    @property
    def rows(self) -> int:
        return len(self.points) * (self.stop - self.start)

    def places(self) -> list[tuple[int, int]]:
        """The point and the realization of each row, in the order of a part."""
        return [(point, realization) for realization in range(self.start, self.stop) for point in self.points]


class Coverage:
    """For each point, sorted ranges that neither touch nor overlap."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        # Points that were run together share an entry, so adding a block costs the same however wide it is.
        self._pending: dict[tuple[int, ...], Ranges] = defaultdict(list)
        self._ranges: dict[int, Ranges] = defaultdict(list)
        self.add(blocks)

    def __bool__(self) -> bool:
        return bool(self._pending) or any(self._ranges.values())

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            _insert(self._pending[block.points], block.start, block.stop)

    def ranges(self, point: int) -> Ranges:
        return self._settled()[point]

    def count(self, point: int, stop: int = 2**62) -> int:
        """How many of the point's realizations below `stop` exist."""
        return sum(max(0, min(last, stop) - first) for first, last in self.ranges(point))

    def total(self) -> int:
        return sum(map(self.count, list(self._settled())))

    def missing(self, point: int, start: int, stop: int) -> Ranges:
        """The ranges from `start` to `stop` that the point lacks."""
        gaps = []
        for first, last in self._settled()[point]:
            if start < min(first, stop):
                gaps.append((start, min(first, stop)))
            start = max(start, last)
        return [*gaps, (start, stop)] if start < stop else gaps

    def lacking(self, blocks: Iterable[Block]) -> list[Block]:
        """The rows of these blocks that are not here."""
        return [
            rest
            for block in blocks
            for rest in blocks_of({point: self.missing(point, *block[1:]) for point in block.points})
        ]

    def holds(self, points: np.ndarray, realizations: np.ndarray) -> np.ndarray:
        """Which of these rows are here."""
        distinct, index = np.unique(points, return_inverse=True)
        edges = [
            position << 32 | edge
            for position, point in enumerate(distinct.tolist())
            for pair in self.ranges(point)
            for edge in pair
        ]
        return np.searchsorted(np.array(edges, np.int64), index << 32 | realizations, "right") % 2 == 1

    def _settled(self) -> dict[int, Ranges]:
        while self._pending:
            points, ranges = self._pending.popitem()
            for point in points:
                for start, stop in ranges:
                    _insert(self._ranges[point], start, stop)
        return self._ranges


def blocks_of(ranges: Mapping[int, Sequence[tuple[int, int]]]) -> list[Block]:
    """These ranges of each point as blocks, in which the points stay together wherever they can."""
    cuts = sorted({cut for pairs in ranges.values() for pair in pairs for cut in pair})
    inside: dict[int, list[int]] = {cut: [] for cut in cuts}
    index = {cut: position for position, cut in enumerate(cuts)}
    for point, pairs in ranges.items():
        for start, stop in pairs:
            for cut in cuts[index[start] : index[stop]]:
                inside[cut].append(point)
    return [Block(tuple(inside[start]), start, stop) for start, stop in pairwise(cuts) if inside[start]]


def blocks_of_rows(rows: Iterable[tuple[int, int]]) -> list[Block]:
    """Pairs of a point and a realization, as blocks."""
    ranges: dict[int, Ranges] = defaultdict(list)
    for point, realization in rows:
        _insert(ranges[point], realization, realization + 1)
    return blocks_of(ranges)


def _insert(ranges: Ranges, start: int, stop: int) -> None:
    first = last = bisect_left(ranges, start, key=lambda existing: existing[1])
    while last < len(ranges) and ranges[last][0] <= stop:
        start, stop, last = min(start, ranges[last][0]), max(stop, ranges[last][1]), last + 1
    ranges[first:last] = [(start, stop)]
