"""Choose rows to make again, make them, and hold them against the first making."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raysim.engine.identity.remaking import Making, Remaker
from raysim.engine.work.job import Shard
from raysim.store.agreement import Difference, differences
from raysim.store.columns import ERROR
from raysim.store.coverage import Block

_ROUND_ROWS = 2**17
_FIRST_ROUND = 256


class Effort(NamedTuple):
    """Rows are made until either runs out, and one at least. A batch counts as one realization."""

    seconds: float
    realizations: float = math.inf


QUICK = Effort(0.5, 200)
"""With the row that is under way when the time runs out, that is a second at most, or else one row."""


@dataclass
class Trial:
    """How many rows were made again, and what differed in the last `making`."""

    rows: int = 0
    points: set[int] = field(default_factory=set)
    differences: list[Difference] = field(default_factory=list)
    making: Making | None = None


class Sampler:
    """Takes from its blocks in turn, so that a short trial still sees many points."""

    def __init__(
        self, remaker: Remaker, blocks: Sequence[Block], effort: Effort, *, warm: bool = False
    ) -> None:
        """With `warm`, a row is made before the clock starts, to pay for imports and compiling."""
        self.trial = Trial()
        self._remaker, self._effort, self._warm = remaker, effort, warm
        self._waiting = deque(_from_anywhere(blocks))
        self._realizations, self._spent = 0, 0.0
        self._round = max(_FIRST_ROUND, len(blocks))

    def run(
        self, reference: Callable[[Sequence[Block]], Sequence[pa.Table]], ignored: Collection[str]
    ) -> Trial:
        """Goes on from where it was, until rows differ or the effort is spent."""
        trial, effort = self.trial, self._effort
        trial.differences = []
        if self._warm and self._waiting:
            points, start, _ = self._waiting[0]
            self._warm = False
            self._remaker.make([Block(points, start, start + 1)], 0)
        while self._waiting and not trial.differences:
            if self._spent >= effort.seconds or self._realizations >= effort.realizations:
                break
            began, shard = time.monotonic(), Shard(tuple(self._next_round()), effort.seconds - self._spent)
            if (making := self._remaker.make(*shard)) is None:
                break
            done = making.outcome.done
            self._waiting.extendleft(reversed(shard.after(done)))
            trial.making, trial.differences = making, list(differing(reference(done), making, ignored))
            trial.rows += sum(block.rows for block in done)
            trial.points.update(*(block.points for block in done))
            self._realizations += sum(block.stop - block.start for block in done)
            self._spent += time.monotonic() - began
        return trial

    def _next_round(self) -> Iterator[Block]:
        wanted = min(self._round, self._effort.realizations - self._realizations)
        step, rows = max(1, int(wanted) // max(_FIRST_ROUND, len(self._waiting))), 0
        self._round *= 8
        while self._waiting and wanted > 0 and rows < _ROUND_ROWS:
            block = self._waiting.popleft()
            taken = block._replace(stop=min(block.stop, block.start + step))
            if taken != block:
                self._waiting.append(block._replace(start=taken.stop))
            wanted, rows = wanted - (taken.stop - taken.start), rows + taken.rows
            yield taken


def differing(
    reference: Sequence[pa.Table], making: Making, ignored: Collection[str]
) -> Iterator[Difference]:
    """Rows that failed this time count as a difference in the column `ERROR`."""
    for then in reference:
        for now in making.tables:
            yield from differences(then, now, ignored)
    if making.failures and ERROR not in ignored:
        points, realizations, *_ = zip(*making.failures, strict=True)
        yield Difference(ERROR, list(points), list(realizations), None, making.failures[0].message)


def _from_anywhere(blocks: Sequence[Block]) -> Iterator[Block]:
    """Each block is entered at a random realization, and what came before that follows all of them."""
    shares = np.random.default_rng(sum(block.rows for block in blocks)).random(len(blocks))
    cuts = [
        start + int(share * (stop - start)) for (_, start, stop), share in zip(blocks, shares, strict=True)
    ]
    yield from (block._replace(start=cut) for block, cut in zip(blocks, cuts, strict=True))
    yield from (
        block._replace(stop=cut) for block, cut in zip(blocks, cuts, strict=True) if cut > block.start
    )
