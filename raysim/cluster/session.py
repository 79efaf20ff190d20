"""Which Ray a run uses. Ray is neither imported nor started until there is work for it."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Self

from estimators.errors import check_integer
from raysim.cluster.pool import InProcess, Piece, Pool, Result

MAX_WORKERS = 100_000


def local_workers(workers: int | None) -> int:
    """As many as were asked for, or else the cores that this process may use."""
    if workers is not None:
        return check_integer("workers", workers, 1, MAX_WORKERS)
    from ray._private.utils import get_num_cpus  # it knows about containers' quotas

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MAX_WORKERS
    return max(1, min(allowed, int(get_num_cpus(override_docker_cpu_warning=True))))


class Session:
    """In order: this process if `workers` is 1, the user's own Ray, the one at `address`, a private one.

    `address` defaults to RAY_ADDRESS, as under `ray job submit`. Leaving the session ends what it started.
    """

    def __init__(self, *, workers: int | None = None, address: str | None = None) -> None:
        self.workers = None if workers is None else local_workers(workers)
        self.in_process = self.workers == 1 and address is None
        self.address = address or os.environ.get("RAY_ADDRESS") or None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_raised: Any) -> None:
        self._stack.close()

    def start(self, warm_up: Callable[[], None] = lambda: None) -> None:
        """Make sure that Ray is running. `warm_up` is called here if the workers are on this machine."""
        import ray

        if self.address is None:
            warm_up()
        if ray.is_initialized():
            return
        self._stack.enter_context(_process_hooks_kept())
        if self.address is None:
            from raysim.cluster.private import private_ray

            # More processes than that would only take memory from each other.
            cores = local_workers(None)
            self._stack.enter_context(private_ray(min(self.workers or cores, 4 * cores)))
        else:
            self._stack.callback(ray.shutdown)
            ray.init(address=self.address, log_to_driver=False, logging_level=logging.ERROR)

    @contextmanager
    def pool(
        self,
        function: Callable[[Any, Piece], Result],
        common: Any,
        *,
        warm_up: Callable[[], None] = lambda: None,
    ) -> Iterator[Pool[Piece, Result]]:
        """A pool that runs `function(common, piece)`. `common` enters the object store once."""
        if self.in_process:
            yield InProcess(function, common)
            return
        self.start(warm_up)
        from raysim.cluster.tasks import Tasks

        with closing(Tasks(function, common, self.workers)) as tasks:
            yield tasks


@contextmanager
def _process_hooks_kept() -> Iterator[None]:
    """Ray installs its own handlers and leaves them there."""
    on_exception, on_terminate = sys.excepthook, signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        sys.excepthook = on_exception
        if on_terminate is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)
