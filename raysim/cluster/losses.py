"""Why Ray gave no result, and what a pool of tasks or of actors does about it."""

import logging
import math
from collections.abc import Collection, Sequence
from enum import Enum

import ray
from ray import exceptions
from ray._private.worker import global_worker

from estimators.errors import InputError
from raysim.cluster.pool import Needs, WorkerError

logger = logging.getLogger(__name__)

_KEPT = "What was stored is kept; run again to go on"


def check_ray_alive() -> None:
    """Raise if this process started Ray, and Ray has lost a process that it cannot do without.

    Left alone, Ray would wait for up to a minute, and then end this process with a line from its log.
    """
    for kind, process in global_worker.node.dead_processes():
        if kind in ("raylet", "gcs_server"):
            cause = (
                "killed, perhaps for lack of memory"
                if process.returncode < 0
                else f"with code {process.returncode}"
            )
            raise WorkerError(f"Ray's {kind} has died, {cause}. {_KEPT}")


class Loss(Enum):
    """Each has the number of times that it may befall one piece that cannot be split."""

    MEMORY = 2
    WORKER = 5
    NODE = 10  # nearly always no fault of the piece

    @classmethod
    def of(cls, error: exceptions.RayError) -> "Loss":
        """Raises if trying again cannot help."""
        while isinstance(error, exceptions.RayTaskError) and isinstance(error.cause, Exception):
            if isinstance(error.cause, WorkerError | InputError):
                raise error.cause from None
            if isinstance(error.cause, MemoryError):
                return cls.MEMORY
            if not isinstance(error.cause, exceptions.RayError):
                raise error
            error = error.cause
        if isinstance(error, exceptions.OutOfMemoryError):
            return cls.MEMORY
        if isinstance(error, exceptions.WorkerCrashedError | exceptions.RayActorError):
            return cls.WORKER
        if isinstance(error, exceptions.NodeDiedError | exceptions.ObjectLostError):
            return cls.NODE
        lines = str(error).strip().splitlines()
        if isinstance(error, exceptions.RaySystemError):  # the traceback of unpacking ends with the cause
            raise WorkerError(
                f"a worker cannot load the work ({lines[-1]}); install what it needs on every node"
            )
        raise WorkerError(f"Ray failed with {type(error).__name__}: {lines[0].rstrip('.')}. {_KEPT}")

    def final(self, losses: Sequence["Loss"], place: str, *, workers: int = 1) -> WorkerError | None:
        """The error if it is too often among `losses`, which so many `workers` share. Else None."""
        if losses.count(self) < self.value * workers:
            return None
        if self is Loss.MEMORY:
            return WorkerError(
                f"{place} ran out of memory, even with a machine to itself; "
                "make it smaller, or use machines with more memory"
            )
        if self is Loss.WORKER:
            return WorkerError(
                f"the worker died {self.value} times in {place}, by a crash or for lack of memory; "
                "run it with workers=1 to see the cause"
            )
        return WorkerError(f"{self.value} nodes were lost while they ran {place}. {_KEPT}")


def cores_each(present: int, nodes: Collection[int], losses: Collection[Loss] = ()) -> int:
    """The cores that each worker should reserve, on nodes with these many.

    If memory ran out they double, so that fewer workers run at once, until one has the largest node.
    """
    largest = max(nodes, default=present)
    if Loss.MEMORY not in losses or present >= largest:
        return min(present, largest)
    cores = min(2 * present, largest)
    logger.warning("Memory ran out. Each worker now takes the share of %d cores.", cores)
    return cores


def cores_by_node(needs: Needs) -> dict[str, int]:
    """Those that such pieces can use, on the nodes that have room for one."""
    cores = {}
    for node in filter(lambda node: node["Alive"], ray.nodes()):
        has = node["Resources"]
        fitting = has.get("memory", 0) // needs.memory if needs.memory else math.inf
        cores[node["NodeID"]] = int(min(has.get("CPU", 0), fitting * needs.cpus))
    return {node: count for node, count in cores.items() if count >= needs.cpus}
