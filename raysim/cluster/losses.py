"""Why Ray gave no result, and how often that may happen before a run stops."""

from enum import Enum

from ray import exceptions
from ray._private.worker import global_worker

from estimators.errors import InputError
from raysim.cluster.pool import WorkerError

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

    def final(self, place: str) -> WorkerError:
        """The error for when it has happened too often."""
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
