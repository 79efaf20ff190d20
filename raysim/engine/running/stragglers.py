"""Name a realization that runs far longer than the others."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from raysim.cluster.beacon import Mark
from raysim.engine.running.progress import Progress
from raysim.engine.work.job import Job
from raysim.engine.work.scheduler import Scheduler

logger = logging.getLogger(__name__)

TIMES_USUAL, SHORTEST, WITH_NONE_DONE = 20, 8.0, 60.0
"""A straggler has taken this many times the usual, and this many seconds; the last where no cost is known."""
_LOOK_SECONDS = 0.25
_NAMED_ON_INTERRUPT = 1.0


@contextmanager
def watching(
    marks: Callable[[], list[Mark]], job: Job, scheduler: Scheduler, bar: Progress
) -> Iterator[None]:
    """Keep `bar.straggler` up to date, from a thread, since this one may be the one that hangs."""
    ended = threading.Event()
    seen: list[Mark] = []

    def described(mark: Mark) -> str:
        place = job.place(mark.point, mark.realization, mark.width)
        return f"{place} has run for {tqdm.format_interval(mark.seconds)}"

    def is_late(mark: Mark, shortest: float) -> bool:
        usual = scheduler.usual_seconds(mark.point, mark.width)
        return mark.seconds > (
            max(shortest, TIMES_USUAL * usual)
            if math.isfinite(usual)
            else WITH_NONE_DONE * shortest / SHORTEST
        )

    def watch() -> None:
        while not ended.wait(_LOOK_SECONDS):
            seen[:] = sorted(marks(), key=lambda mark: -mark.seconds)
            late = [mark for mark in seen if is_late(mark, SHORTEST)]
            others = f", and {len(late) - 1:,} more are late" if len(late) > 1 else ""
            bar.name_straggler(described(late[0]) + others if late else None)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    except KeyboardInterrupt:
        for mark in [mark for mark in list(seen) if is_late(mark, _NAMED_ON_INTERRUPT)][:3]:
            bar.clear()
            logger.warning("Stopped while %s. timeout= ends a realization that hangs.", described(mark))
        raise
    finally:
        ended.set()
        thread.join()
        bar.name_straggler(None)
