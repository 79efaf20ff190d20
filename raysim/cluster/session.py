"""Which Ray a run uses. Ray is neither imported nor started until there is work for it."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Self

from estimators.errors import InputError, check_integer
from raysim.cluster.child import CAN_FORK, Child
from raysim.cluster.janitor import MARK, janitor
from raysim.cluster.pool import InProcess, Needs, Piece, Pool, Recovery, Result
from raysim.cluster.private import private_ray, variables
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

    def check_fits(self, needs: Needs) -> None:
        """Refuse what a private Ray could never give. A cluster may yet get a larger node."""
        is_private = not self.in_process and not self.has_cluster
        if is_private and needs.cpus > 1 and needs.cpus > (cores := self._private_cores()):
            raise InputError(
                f"cpus is {needs.cpus}, and this run has {cores}; lower it, raise workers, or use a cluster"
            )

    def start(self) -> None:
        """Make sure that Ray is running."""
        import ray

        from raysim.cluster.attach import attached_ray, check_address

        if ray.is_initialized():
            joined = ray.get_runtime_context().gcs_address
            if self._given not in (None, "auto", joined) and not self._has_joined:
                logger.warning("This process has already joined the Ray at %s, and uses that one.", joined)
            return
        self._has_joined = True
        if self.address is None:
            self._stack.enter_context(private_ray(self._private_cores()))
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
        needs: Needs = Needs(),  # noqa: B008
        can_end: bool = False,
    ) -> Iterator[Pool[Piece, Result]]:
        """A pool that runs `function(common, piece)`.

        `common` enters the object store once, and `warm_up` is called once on each node before any piece.
        With `can_end`, work that would stay in this process goes to a fork of it, which can be killed.
        """
        recovery = recovery or Recovery()
        if self.in_process and not can_end:
            yield InProcess(function, common)
            return
        if self.in_process and CAN_FORK:
            if warm_up:
                warm_up()
            with closing(Child(function, common, recovery)) as child:
                yield child
            return
        self.start()
        from raysim.cluster.tasks import Tasks
        from raysim.cluster.worker import Work

        work = Work(function, common, warm_up)
        limit = None if self.is_private else self.workers
        tasks: Tasks[Piece, Result] = Tasks(work, recovery, limit, needs, can_grow=not self.is_private)
        with closing(tasks):
            yield tasks

    def watch_subprocesses(self) -> None:
        """If this process is killed, the programs that it starts from now on are ended too."""
        if MARK not in os.environ:
            self._stack.enter_context(variables({MARK: self._stack.enter_context(janitor())}))

    def _private_cores(self) -> int:
        """More processes than four a core would only take memory from each other."""
        cores = local_workers(None)
        return min(self.workers or cores, 4 * cores)
