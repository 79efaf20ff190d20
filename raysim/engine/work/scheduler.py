"""Cut the missing rows into shards that each take about the same time."""

import math
import time
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise

from raysim.engine.work.job import Outcome, Shard
from raysim.store.coverage import Block, Coverage, blocks_of
from raysim.store.parts import Spans

SHORTEST, USUAL, LONGEST = 0.05, 1.0, 20.0
"""Seconds of a shard: at the very end of a sweep, near its start, and once it has run for some minutes."""
SHARDS_A_SECOND = 100
"""What the driver is asked to handle at most, however many cores there are."""
MAX_SHARD_ROWS = 2**18
_SPLIT = 8


def missing_blocks(groups: Iterable[Sequence[int]], spans: Spans, coverage: Coverage) -> list[Block]:
    """The rows of `spans` that are not there yet. Points of a group stay together wherever they can."""
    return [
        block
        for group in groups
        for block in blocks_of(
            {point: coverage.missing(point, *spans[point]) for point in group if point in spans}
        )
    ]


def with_sample_first(blocks: Sequence[Block], size: int) -> tuple[list[Block], list[Block]]:
    """About `size` realizations from all over these blocks, and the rest."""
    chosen = range(0, len(blocks), -(-len(blocks) // size))
    sample, rest = [], list(blocks)
    for position in chosen:
        points, start, stop = blocks[position]
        cut = min(stop, start + size // len(chosen))
        sample.append(Block(points, start, cut))
        rest[position] = Block(points, cut, stop)
    return sample, [block for block in rest if block.rows]


def split_shard(shard: Shard, *, by_points: bool) -> list[Shard]:
    """Up to `_SPLIT` smaller shards with the same rows, or the shard itself if it is a single row."""
    (points, start, stop), *others = shard.blocks
    if others:
        pieces = [shard.blocks[first:last] for first, last in _spans(0, len(shard.blocks), _SPLIT)]
    elif len(points) > 1 and (by_points or stop - start == 1):
        pieces = [(Block(points[first:last], start, stop),) for first, last in _spans(0, len(points), 2)]
    else:
        pieces = [(Block(points, first, last),) for first, last in _spans(start, stop, _SPLIT)]
    return [shard._replace(blocks=blocks) for blocks in pieces]


def _spans(start: int, stop: int, count: int) -> Iterable[tuple[int, int]]:
    return pairwise(sorted({start + (stop - start) * step // count for step in range(count + 1)}))


class Scheduler:
    """Hands out blocks in turn, so that all points advance together and their costs are soon known."""

    def __init__(self) -> None:
        self._waiting: deque[Block] = deque()
        self._row_seconds: dict[int, float] = {}  # by the first point of a block
        self._typical: float | None = None
        self._rows = 0  # waiting
        self._widest = self._most_rows = MAX_SHARD_ROWS  # of a block and of a shard; memory can lower them
        self._began = time.monotonic()
        self._sample_rows = 0  # at the front of the queue
        self._rows_out = 0  # handed out and not yet back
        self._mean_seconds, self._mean_expires = math.inf, -math.inf

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            self._waiting.append(block)
            self._rows += block.rows

    def add_sample(self, blocks: Sequence[Block]) -> None:
        """Before any others. No shard goes on past their end, so that they are soon back."""
        self.add(blocks)
        self._sample_rows = self._rows

    def next_shard(self, slots: int) -> Shard:
        """The next piece of work, for a pool that runs `slots` shards at once."""
        seconds = self._target(slots)
        blocks: list[Block] = []
        room, rows = seconds, 0
        while self._waiting and room > 0 and rows < self._most_rows:
            block = self._narrowed(self._waiting.popleft(), seconds, slots)
            cost = self._cost(block) * len(block.points)
            fitting = min(room / cost, (self._most_rows - rows) / len(block.points))
            taken = block._replace(stop=min(block.stop, block.start + max(1, int(fitting))))
            blocks.append(taken)
            room, rows = room - cost * (taken.stop - taken.start), rows + taken.rows
            if taken != block:
                is_sample = rows < self._sample_rows
                (self._waiting.appendleft if is_sample else self._waiting.append)(
                    block._replace(start=taken.stop)
                )
            if taken != block or rows == self._sample_rows:
                break
        self._sample_rows = max(0, self._sample_rows - rows)
        self._rows -= rows
        self._rows_out += rows
        return Shard(tuple(blocks), max(2 * seconds, USUAL))

    def finished(self, shard: Shard, outcome: Outcome) -> None:
        """Learn the costs, and take back what the shard did not get to."""
        self._rows_out -= sum(block.rows for block in shard.blocks)
        done = outcome.done
        for block, seconds in zip(done, outcome.seconds, strict=False):
            self._row_seconds[block.points[0]] = max(seconds / block.rows, 1e-8)
        if outcome.seconds:
            self._typical = max(sum(outcome.seconds) / sum(block.rows for block in done), 1e-8)
        self.add(shard.after(done))

    def take_back(self, shard: Shard, instead: Iterable[Block]) -> None:
        """For a shard that was ended. These blocks are what is still wanted of it, and go first."""
        self._rows_out -= sum(block.rows for block in shard.blocks)
        for block in instead:
            self._waiting.appendleft(block)
            self._rows += block.rows

    def usual_seconds(self, point: int, width: int) -> float:
        """Of one realization of a batch that begins with this point; infinite until some cost is known."""
        return self._cost(Block((point,), 0, 1)) * width

    def split(self, shard: Shard, *, out_of_memory: bool) -> list[Shard]:
        """For a shard whose worker died. If it was too large, later ones are made smaller too."""
        width = len(shard.blocks[0].points)
        if out_of_memory and len(shard.blocks) == 1 and width > 1:
            self._widest = min(self._widest, -(-width // 2))
        elif out_of_memory:
            self._most_rows = min(self._most_rows, -(-sum(block.rows for block in shard.blocks) // 2))
        return split_shard(shard, by_points=out_of_memory)

    def seconds_left(self) -> float:
        """Of one core, for the rows that are not back yet; infinite until some cost is known."""
        began = time.monotonic()
        if self._typical and began > self._mean_expires:
            waiting = sum(self._cost(block) * block.rows for block in self._waiting)
            self._mean_seconds = waiting / self._rows if self._rows else self._typical
            self._mean_expires = began + 100 * (time.monotonic() - began)  # there can be a million blocks
        rows = self._rows + self._rows_out
        return rows * self._mean_seconds if rows else 0.0

    def _cost(self, block: Block) -> float:
        return self._row_seconds.get(block.points[0], self._typical or math.inf)

    def _target(self, slots: int) -> float:
        usual = max(min(max(USUAL, (time.monotonic() - self._began) / 30), LONGEST), slots / SHARDS_A_SECOND)
        # Shards shrink towards the end, so that all cores finish together.
        share = self._rows * (self._typical or math.inf) / (3 * slots) if slots > 1 else math.inf
        return min(usual, max(share, SHORTEST, slots / SHARDS_A_SECOND / 4))

    def _narrowed(self, block: Block, seconds: float, slots: int) -> Block:
        """Splitting a batch repeats its shared work, so it is done only when cores would idle otherwise."""
        width = len(block.points)
        few = slots > 1 and self._rows < slots * width and self._cost(block) * width > seconds
        keep = min(-(-self._rows // slots) if few else width, self._widest)
        if keep >= width:
            return block
        self._waiting.appendleft(block._replace(points=block.points[keep:]))
        return block._replace(points=block.points[:keep])
