"""A pool of Ray tasks."""

import time
from collections.abc import Callable
from typing import Any, Generic

import ray

from estimators.errors import InputError
from raysim.cluster.pool import Piece, Result
from raysim.cluster.shipping import users_code_by_value

_held: dict[Any, Any] = {}


def _run(function: Callable[[Any, Any], Any], handle: list[ray.ObjectRef], piece: Any) -> Any:
    """The reference comes inside a list, so Ray leaves it alone and a worker unpacks it only once."""
    (reference,) = handle
    if reference.hex() not in _held:
        _held.clear()
        _held[reference.hex()] = ray.get(reference)
    return function(_held[reference.hex()], piece)


def put_with_users_code(value: Any) -> ray.ObjectRef:
    """Place a value in the object store, once for all workers."""
    try:
        with users_code_by_value():
            return ray.put(value)
    except (TypeError, ray.cloudpickle.pickle.PicklingError) as error:
        cause = error.__cause__ or error
        raise InputError(
            f"the experiment cannot be sent to workers ({str(cause).splitlines()[0]}); "
            "create that object inside the function, or use workers=1"
        ) from None


class Tasks(Generic[Piece, Result]):
    """One task a piece. `limit` caps how many run at once; without it they fill the cluster."""

    def __init__(self, function: Callable[[Any, Piece], Result], common: Any, limit: int | None) -> None:
        self._function, self._limit = function, limit
        self._common = put_with_users_code(common)
        self._task = ray.remote(num_cpus=1)(_run)
        self._running: dict[ray.ObjectRef, Piece] = {}
        self._cores, self._counted = 0, -float("inf")

    @property
    def slots(self) -> int:
        if time.monotonic() - self._counted > 1:  # nodes come and go
            self._cores, self._counted = int(ray.cluster_resources().get("CPU", 0)), time.monotonic()
        return max(1, min(self._cores, self._limit or self._cores))

    @property
    def running(self) -> int:
        return len(self._running)

    def has_room(self) -> bool:
        """A queued piece for each core hides the round trip, unless that would exceed the cap."""
        slots = self.slots
        return self.running < (slots if slots < self._cores else 2 * slots)

    def submit(self, piece: Piece) -> None:
        self._running[self._task.remote(self._function, [self._common], piece)] = piece

    def collect(self) -> list[tuple[Piece, Result]]:
        ready, rest = ray.wait(list(self._running), timeout=0.5)
        if ready and rest:
            ready += ray.wait(rest, num_returns=len(rest), timeout=0)[0]
        return [(self._running.pop(reference), ray.get(reference)) for reference in ready]

    def close(self) -> None:
        """Stop what still runs, so that a Ray which outlives the sweep gets its cores back."""
        for reference in self._running:
            ray.cancel(reference, force=True)
        self._running.clear()
