"""What the driver and the workers tell each other."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from raysim.cluster.pool import Needs
from raysim.engine.definition.experiment import Experiment
from raysim.engine.definition.points import Points
from raysim.engine.work.failures import Failure
from raysim.engine.work.messages import Message, Tell
from raysim.store.columns import describe_point
from raysim.store.coverage import Block
from raysim.store.part import Part, Study


@dataclass(frozen=True, kw_only=True)
class Job:
    """What all shards of a sweep need. It reaches each worker once."""

    experiment: Experiment
    points: Points
    study: Study
    types: Mapping[str, pa.DataType]
    """Of the parameters' columns, in the folder's order."""
    unset: Collection[str] = ()
    """The parameters that messages leave out."""
    has_error_column: bool = False
    goes_on: bool = False
    """Whether a shard goes on after a failure."""
    timeout: float | None = None
    needs: Needs = Needs()  # noqa: RUF009
    is_ours: bool = False
    """Whether it runs no code but raysim's."""
    generators: Sequence[tuple[str, Any]] = ()
    """Those that the user's code holds, by name."""
    modules: Iterable[str] = ()
    """To be imported before the first row, since a library's generator can be seeded only after that."""
    tell: Tell | None = None
    """In the driver's own process, this takes the experiment's prints and warnings as they come."""

    @property
    def may_run_on_driver(self) -> bool:
        """Whether it needs no process of its own: it runs only our code, with no timeout or reservation."""
        return self.is_ours and self.timeout is None and self.needs == Needs()

    def warm_up(self) -> None:
        self.experiment.warm_up(list(self.points.values.values()))

    def place(self, point: int, realization: int, width: int = 1) -> str:
        others = f" (run with {width - 1:,} other point{'s' * (width > 2)})" if width > 1 else ""
        values = describe_point(self.points.columns, self.points.stored[point], self.unset)
        return f"realization {realization} of {values}{others}"


class Shard(NamedTuple):
    """Blocks to run in order. Past `seconds`, the rest is handed back, so a wrong guess of cost is cheap."""

    blocks: tuple[Block, ...]
    seconds: float

    def after(self, done: Sequence[Block]) -> list[Block]:
        """What is left once its first blocks are done, the last of them perhaps in part."""
        rest = [asked._replace(start=run.stop) for asked, run in zip(self.blocks, done, strict=False)]
        return [block for block in (*rest, *self.blocks[len(done) :]) if block.rows]


class Outcome(NamedTuple):
    """What came of a shard."""

    done: Sequence[Block] = ()
    """Its first blocks, as far as they were run, with the rows that failed."""
    seconds: Sequence[float] = ()
    """That each of those took."""
    parts: Sequence[Part] = ()
    """One, unless rows differ in the kind of an output."""
    failures: Sequence[Failure] = ()
    refusal: str | None = None
    """Why the sweep cannot be run at all."""
    messages: Mapping[Message, int] = Counter()
    files: Iterable[str] = ()
    """Those that the experiment read."""
    machine: str = ""
