"""Which realizations of which points exist."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Block(NamedTuple):
    """Realizations `start` to `stop - 1` of each of some points."""

    points: tuple[int, ...]
    start: int
    stop: int

    @property
    def rows(self) -> int:
        return len(self.points) * (self.stop - self.start)


class Coverage:
    """For each point, sorted ranges that neither touch nor overlap."""

    def __init__(self) -> None:
        # Points that were run together share an entry, so adding a block costs the same however wide it is.
        self._pending: dict[tuple[int, ...], list[tuple[int, int]]] = defaultdict(list)
        self._ranges: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            _insert(self._pending[block.points], block.start, block.stop)

    def count(self, point: int) -> int:
        return sum(stop - start for start, stop in self._settled()[point])

    def total(self) -> int:
        return sum(map(self.count, list(self._settled())))

    def missing(self, point: int, start: int, stop: int) -> list[tuple[int, int]]:
        """The ranges from `start` to `stop` that the point lacks."""
        gaps = []
        for first, last in self._settled()[point]:
            if start < min(first, stop):
                gaps.append((start, min(first, stop)))
            start = max(start, last)
        return [*gaps, (start, stop)] if start < stop else gaps

    def overlaps(self, blocks: Iterable[Block]) -> bool:
        return any(
            self.missing(point, block.start, block.stop) != [(block.start, block.stop)]
            for block in blocks
            for point in block.points
        )

    def _settled(self) -> dict[int, list[tuple[int, int]]]:
        while self._pending:
            points, ranges = self._pending.popitem()
            for point in points:
                for start, stop in ranges:
                    _insert(self._ranges[point], start, stop)
        return self._ranges


def _insert(ranges: list[tuple[int, int]], start: int, stop: int) -> None:
    first = last = bisect_left(ranges, start, key=lambda existing: existing[1])
    while last < len(ranges) and ranges[last][0] <= stop:
        start, stop, last = min(start, ranges[last][0]), max(stop, ranges[last][1]), last + 1
    ranges[first:last] = [(start, stop)]
