"""Which Ray a run uses. Ray is neither imported nor started until there is work for it."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Self

from estimators.errors import check_integer
from raysim.cluster.pool import InProcess, Piece, Pool, Recovery, Result
from raysim.cluster.signals import tidy_before_ending

logger = logging.getLogger(__name__)

MAX_WORKERS = 100_000
_START_SECONDS = 4.0
"""About what a private Ray takes to start, load its workers and stop."""


def local_workers(workers: int | None) -> int:
    """As many as were asked for, or else the cores that this process may use."""
    if workers is not None:
        return check_integer("workers", workers, 1, MAX_WORKERS)
    from ray._private.utils import get_num_cpus  # it knows about containers' quotas

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MAX_WORKERS
    return max(1, min(allowed, int(get_num_cpus(override_docker_cpu_warning=True))))


def ray_pays(seconds: float) -> bool:
    """Whether a private Ray, start included, would finish this much work sooner than one core."""
    return seconds > _START_SECONDS and seconds - seconds / local_workers(None) > _START_SECONDS


class Session:
    """In order: this process if `workers` is 1, the user's own Ray, the one at `address`, a private one.

    `address` defaults to RAY_ADDRESS, as under `ray job submit`. Leaving the session ends what it started.
    """

    def __init__(self, *, workers: int | None = None, address: str | None = None) -> None:
        self.workers = None if workers is None else local_workers(workers)
        self.in_process = self.workers == 1 and address is None
        named = address or os.environ.get("RAY_ADDRESS") or "local"
        self.address = None if named == "local" else named
        if address and self.address:
            from raysim.cluster.attach import check_address

            check_address(str(address))
        self._given = address
        self.is_private = self._has_joined = False
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(tidy_before_ending())
        return self

    def __exit__(self, *_raised: Any) -> None:
        self._stack.close()

    @property
    def has_cluster(self) -> bool:
        """Whether there is an address, or the caller has a Ray of their own."""
        is_running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        return not self.is_private and (self.address is not None or is_running)

    @property
    def is_unspecified(self) -> bool:
        """Whether nothing says where to run, so that a short job may as well stay in this process."""
        return self.workers is None and self._given is None and not (self.has_cluster or self.is_private)

    def start(self) -> None:
        """Make sure that Ray is running."""
        import ray

        from raysim.cluster.attach import attached_ray, check_address
        from raysim.cluster.private import private_ray

        if ray.is_initialized():
            joined = ray.get_runtime_context().gcs_address
            if self._given not in (None, "auto", joined) and not self._has_joined:
                logger.warning("This process has already joined the Ray at %s, and uses that one.", joined)
            return
        self._has_joined = True
        if self.address is None:
            # More processes than that would only take memory from each other.
            cores = local_workers(None)
            self._stack.enter_context(private_ray(min(self.workers or cores, 4 * cores)))
            self.is_private = True
        else:
            self._stack.enter_context(attached_ray(check_address(self.address)))

    @contextmanager
    def pool(
        self,
        function: Callable[[Any, Piece], Result],
        common: Any,
        *,
        warm_up: Callable[[], None] | None = None,
        recovery: Recovery[Piece] | None = None,
    ) -> Iterator[Pool[Piece, Result]]:
        """A pool that runs `function(common, piece)`.

        `common` enters the object store once, and `warm_up` is called once on each node before any piece.
        """
        if self.in_process:
            yield InProcess(function, common)
            return
        self.start()
        from raysim.cluster.tasks import Tasks
        from raysim.cluster.worker import Work

        work = Work(function, common, warm_up)
        limit = None if self.is_private else self.workers
        tasks: Tasks[Piece, Result] = Tasks(work, recovery or Recovery(), limit, can_grow=not self.is_private)
        with closing(tasks):
            yield tasks
