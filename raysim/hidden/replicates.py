"""Fits the replicates that a folder lacks, in this process or on a pool of Ray actors."""

import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

from numba.core.event import install_timer

from estimators.hidden.fitting.bootstrap import Bootstrap
from estimators.hidden.optimize.estimate import Estimate
from raysim.cluster.session import Session, local_workers, ray_pays
from raysim.engine.progress import Progress
from raysim.hidden.stored import check_same_study, fit_replicate, manifest_of, stored_replicates
from raysim.store.folder import Folder
from raysim.store.parts import Part, Parts


class Replicates:
    """`infer_network(..., run_replicates=Replicates(out))` fits the replicates that the folder `out` lacks.

    `workers` and `address` are as for a sweep. Without either, the replicates are fitted in this process,
    unless they turn out slow enough to repay Ray's start, or the table is large and Ray already runs.
    A `session`, which may have been started already, stands for both.
    """

    def __init__(
        self,
        out: str | os.PathLike[str] | Folder,
        *,
        workers: int | None = None,
        address: str | None = None,
        progress: bool = True,
        session: Session | None = None,
    ) -> None:
        self._folder, self._progress = Folder(out), progress
        self._session = session or Session(workers=workers, address=address)

    @property
    def local_workers(self) -> int:
        """How many actors were asked for on this machine."""
        return 0 if self._session.in_process or self._session.has_cluster else self._session.workers or 0

    def __call__(self, bootstrap: Bootstrap) -> list[list[Estimate]]:
        with self._folder.locked(), ExitStack() as stack:
            parts = Parts(self._folder)
            if parts:
                check_same_study(bootstrap, self._folder)
            manifest = manifest_of(bootstrap).continuing(self._folder, has_rows=bool(parts))
            parts.mend()
            manifest.write(self._folder)
            missing = [
                replicate
                for gap in parts.coverage.missing(0, 0, bootstrap.count)
                for replicate in range(*gap)
            ]
            bar = stack.enter_context(closing(Progress("bootstrap", shown=self._progress)))
            bar.expect(len(missing))
            began = time.monotonic()
            for done, (part, workers) in enumerate(self._fitted(bootstrap, missing, stack), 1):
                parts.add(part)
                bar.advance(1, (time.monotonic() - began) * (len(missing) / done - 1), workers)
            return stored_replicates(bootstrap, parts)

    def _fitted(
        self, bootstrap: Bootstrap, missing: Sequence[int], stack: ExitStack
    ) -> Iterator[tuple[Part, int]]:
        """Each replicate as it finishes, and how many workers are busy."""
        session, waiting = self._session, list(missing)
        may_start_ray = not session.in_process
        was_asked = session.workers is not None or session.address is not None
        on_ray = may_start_ray and (
            was_asked or (self._session.has_cluster and not bootstrap.resamples_whole)
        )
        while waiting and not on_ray:
            part, seconds = _timed(fit_replicate, bootstrap, waiting.pop(0))
            yield part, 1
            on_ray = may_start_ray and ray_pays(seconds * (len(waiting) - 1))
            if on_ray and not self._session.has_cluster:
                session = Session(
                    workers=max(1, min(local_workers(None), bootstrap.study.footprint.most_workers()))
                )
                on_ray = may_start_ray = not session.in_process
        if waiting:
            stack.enter_context(session).start()
            from raysim.cluster.actors import Actors
            from raysim.cluster.worker import Work

            work = Work(fit_replicate, _Copied(bootstrap), None)
            actors = stack.enter_context(closing(Actors(work, session.workers, "replicate {}".format)))
            yield from ((part, actors.busy) for _, part in actors.results(waiting))


def _timed(work: Callable[..., Part], *arguments: Any) -> tuple[Part, float]:
    """The result, and the seconds that it would take again, with its kernels compiled."""
    began, compiling = time.perf_counter(), [0.0]
    with install_timer("numba:compiler_lock", compiling.append):
        part = work(*arguments)
    return part, time.perf_counter() - began - compiling[-1]


class _Copied:
    """Arrives as a copy of its value. Ray's own arrays are read-only, and kernels would compile anew."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (pickle.dumps(self._value, protocol=4),)
