"""A pool of Ray actors, each of which receives the shared input once and then takes piece after piece."""

import gc
import logging
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import ray

from raysim.cluster.losses import Loss, check_ray_alive, cores_by_node, cores_each
from raysim.cluster.pool import Needs
from raysim.cluster.worker import Work, run_piece, send

logger = logging.getLogger(__name__)


class Replicator:
    """The actor. `run_piece` unpacks the work on first use, and keeps it."""

    def __init__(self, handle: list[ray.ObjectRef]) -> None:
        self._handle = handle
        gc.set_threshold(100_000)  # or the libraries' objects are scanned again and again as they load

    def greet(self) -> None:
        """Answers once the actor has a core."""

    def run(self, piece: int) -> Any:
        return run_piece(self._handle, piece)


class _Call(NamedTuple):
    actor: Any
    piece: int | None
    """None while the actor is starting."""


class Actors:
    """Runs numbered pieces on at most `limit` actors, or on as many as the cluster has cores.

    A piece goes only to an actor that has started, so none waits for a core that may never come. Ray neither
    restarts actors nor retries calls here, since it would retry for ever when memory runs out. The pool does,
    as often as `Loss` allows. An actor is ended as soon as no piece is left for it, which frees its core.
    """

    def __init__(self, work: Work, limit: int | None, describe: Callable[[int], str]) -> None:
        self._handle, self._limit, self._describe = [send(work)], limit or math.inf, describe
        self._calls: dict[ray.ObjectRef, _Call] = {}
        self._waiting: deque[int] = deque()
        self._losses: defaultdict[int | None, list[Loss]] = defaultdict(list)
        self._cores_each = 1

    @property
    def busy(self) -> int:
        return sum(call.piece is not None for call in self._calls.values())

    def results(self, pieces: Iterable[int]) -> Iterator[tuple[int, Any]]:
        """Each piece with its result, as they finish."""
        self._waiting.extend(pieces)
        while self._waiting or self.busy:
            check_ray_alive()
            self._recruit()
            for reference in ray.wait(list(self._calls), timeout=1)[0]:
                actor, piece = self._calls.pop(reference)
                try:
                    result = ray.get(reference)
                except ray.exceptions.RayError as error:
                    ray.kill(actor)
                    self._recover(piece, Loss.of(error))
                    continue
                self._employ(actor)
                if piece is not None:
                    self._losses[None].clear()
                    yield piece, result

    def close(self) -> None:
        """End all actors, so that a Ray which outlives the pool gets its cores back."""
        self._dismiss(starting_only=False)

    def _recruit(self) -> None:
        """Actors that wait for a core take over from lost ones, and show an autoscaler the demand."""
        nodes = cores_by_node(Needs()).values()
        if (cores := cores_each(self._cores_each, nodes)) < self._cores_each:  # the largest node has gone
            self._resize(cores)
        wanted = min(len(self._waiting) + self.busy, self._limit, 2 * sum(nodes) // self._cores_each + 1)
        while len(self._calls) < wanted:
            declared: Any = ray.remote(num_cpus=self._cores_each, max_restarts=0)(Replicator)
            actor = declared.remote(self._handle)
            self._calls[actor.greet.remote()] = _Call(actor, None)

    def _employ(self, actor: Any) -> None:
        if self._waiting:
            piece = self._waiting.popleft()
            self._calls[actor.run.remote(piece)] = _Call(actor, piece)
        else:
            ray.kill(actor)
        if not self._waiting:
            self._dismiss(starting_only=True)

    def _recover(self, piece: int | None, loss: Loss) -> None:
        if piece is not None:
            self._waiting.appendleft(piece)
        if (
            cores := cores_each(self._cores_each, cores_by_node(Needs()).values(), [loss])
        ) > self._cores_each:
            self._resize(cores)
            return
        self._losses[piece].append(loss)
        place = "the start of an actor" if piece is None else self._describe(piece)
        # One lost node can take all the starting actors with it.
        if error := loss.final(
            self._losses[piece], place, workers=len(self._calls) + 1 if piece is None else 1
        ):
            raise error
        if piece is not None:
            logger.warning("An actor was lost in %s, which is run again.", place)

    def _resize(self, cores: int) -> None:
        self._dismiss(starting_only=False)
        self._cores_each = cores

    def _dismiss(self, *, starting_only: bool) -> None:
        # Starting actors go first, or they would take the cores that the others free.
        for reference, call in sorted(self._calls.items(), key=lambda entry: entry[1].piece is not None):
            if call.piece is None or not starting_only:
                ray.kill(call.actor)
                del self._calls[reference]
                self._waiting.extend([] if call.piece is None else [call.piece])
