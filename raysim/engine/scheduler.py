"""Cut the missing rows into shards that each take about the same time."""

import math
import time
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise

from raysim.engine.shards import Outcome, Shard
from raysim.store.coverage import Block, Coverage
from raysim.store.parts import Spans

SHORTEST, USUAL, LONGEST = 0.05, 1.0, 20.0
"""Seconds of a shard: at the very end of a sweep, near its start, and once it has run for some minutes."""
SHARDS_A_SECOND = 100
"""What the driver is asked to handle at most, however many cores there are."""
MAX_SHARD_ROWS = 2**18


def missing_blocks(groups: Iterable[Sequence[int]], spans: Spans, coverage: Coverage) -> list[Block]:
    """The rows of `spans` that are not there yet. Points of a group stay together wherever they can."""
    blocks = []
    for group in groups:
        gaps = {point: coverage.missing(point, *spans[point]) for point in group if point in spans}
        cuts = sorted({cut for ranges in gaps.values() for gap in ranges for cut in gap})
        lacking: dict[int, list[int]] = {cut: [] for cut in cuts}
        index = {cut: position for position, cut in enumerate(cuts)}
        for point, ranges in gaps.items():
            for start, stop in ranges:
                for cut in cuts[index[start] : index[stop]]:
                    lacking[cut].append(point)
        blocks += [
            Block(tuple(lacking[start]), start, stop) for start, stop in pairwise(cuts) if lacking[start]
        ]
    return blocks


class Scheduler:
    """Hands out blocks in turn, so that all points advance together and their costs are soon known."""

    def __init__(self) -> None:
        self._waiting: deque[Block] = deque()
        self._row_seconds: dict[int, float] = {}  # by the first point of a block
        self._typical: float | None = None
        self._rows = 0  # waiting
        self._began = time.monotonic()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            self._waiting.append(block)
            self._rows += block.rows

    def next_shard(self, slots: int) -> Shard:
        """The next piece of work, for a pool that runs `slots` shards at once."""
        seconds = self._target(slots)
        blocks: list[Block] = []
        room, rows = seconds, 0
        while self._waiting and room > 0 and rows < MAX_SHARD_ROWS:
            block = self._narrowed(self._waiting.popleft(), seconds, slots)
            cost = self._cost(block) * len(block.points)
            fitting = min(room / cost, (MAX_SHARD_ROWS - rows) / len(block.points))
            taken = block._replace(stop=min(block.stop, block.start + max(1, int(fitting))))
            blocks.append(taken)
            room, rows = room - cost * (taken.stop - taken.start), rows + taken.rows
            if taken != block:
                self._waiting.append(block._replace(start=taken.stop))
                break
        self._rows -= rows
        return Shard(tuple(blocks), max(2 * seconds, USUAL))

    def finished(self, shard: Shard, outcome: Outcome) -> None:
        """Learn the costs, and take back what the shard did not get to."""
        done = outcome.part.blocks if outcome.part else ()
        for block, seconds in zip(done, outcome.seconds, strict=True):
            self._row_seconds[block.points[0]] = max(seconds / block.rows, 1e-8)
        if done:
            self._typical = max(sum(outcome.seconds) / sum(block.rows for block in done), 1e-8)
        rest = [asked._replace(start=run.stop) for asked, run in zip(shard.blocks, done, strict=False)]
        self.add(block for block in (*rest, *shard.blocks[len(done) :]) if block.rows)

    def seconds_waiting(self) -> float:
        """Of one core, for the rows not yet handed out; infinite until some cost is known."""
        return sum(self._cost(block) * block.rows for block in self._waiting)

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
        keep = min(-(-self._rows // slots) if few else width, MAX_SHARD_ROWS)
        if keep >= width:
            return block
        self._waiting.appendleft(block._replace(points=block.points[keep:]))
        return block._replace(points=block.points[:keep])
