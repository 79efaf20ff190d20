"""The bootstrap on a pool of Ray actors, stored like a sweep: a replicate is a realization of each model."""

import dataclasses
import functools
import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from estimators.hidden.fitting.bootstrap import Bootstrap
from estimators.hidden.infer import infer_network
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.settings import Settings
from raysim.cluster.session import Session
from raysim.engine.fingerprint import fingerprint
from raysim.engine.measures import Mean, to_json
from raysim.engine.progress import Progress
from raysim.store.coverage import Block
from raysim.store.folder import Folder
from raysim.store.manifest import MANIFEST, Manifest
from raysim.store.parts import POINT, REALIZATION, Part, Parts, encode

_SCALARS = {
    "outside": pa.bool_(),
    "log_likelihood": pa.float64(),
    "held_out": pa.float64(),
    "converged": pa.bool_(),
}
_MATRICES = ("rates", "memberships", "outcomes")
_FLOATS = pa.list_(pa.field("element", pa.float64()))  # Parquet's name for a list's items
# These change which replicates are used, and how, but not what any of them is.
_FREE_TO_CHANGE = ("subsamples", "refine")


class Replicates:
    """`infer_network(..., run_replicates=Replicates(out))` fits the replicates that the folder `out` lacks.

    `workers` and `address` are as for a sweep. Without either, a table that is small enough to be resampled
    whole is fitted in this process.
    """

    def __init__(
        self,
        out: str | os.PathLike[str] | Folder,
        *,
        workers: int | None = None,
        address: str | None = None,
        progress: bool = True,
    ) -> None:
        self._folder, self._progress = Folder(out), progress
        self._session = Session(workers=workers, address=address)
        self._is_chosen = workers is not None or address is not None

    def __call__(self, bootstrap: Bootstrap) -> list[list[Estimate]]:
        with self._folder.locked(), ExitStack() as stack:
            parts = Parts(self._folder)
            if parts:
                _check_same_study(bootstrap, self._folder)
            manifest = _manifest(bootstrap).continuing(self._folder, has_rows=bool(parts))
            parts.mend()
            manifest.write(self._folder)
            missing = [
                replicate
                for gap in parts.coverage.missing(0, 0, bootstrap.count)
                for replicate in range(*gap)
            ]
            bar = stack.enter_context(closing(Progress("bootstrap", shown=self._progress)))
            bar.expect(len(missing))
            for part, workers in self._fitted(bootstrap, missing, stack) if missing else ():
                parts.add(part)
                bar.advance(1, float("inf"), workers)
            return _stored(bootstrap, parts)

    def _fitted(
        self, bootstrap: Bootstrap, missing: Sequence[int], stack: ExitStack
    ) -> Iterator[tuple[Part, int]]:
        """Each replicate as it finishes, and how many workers are busy."""
        session = self._session
        if session.in_process or (bootstrap.resamples_whole and not self._is_chosen):
            yield from ((fit_replicate(bootstrap, replicate), 1) for replicate in missing)
            return
        stack.enter_context(session).start()
        from raysim.cluster.actors import Actors
        from raysim.cluster.worker import Work

        work = Work(
            fit_replicate, _Copied(bootstrap), functools.partial(_warm_up, bootstrap.model.study.settings)
        )
        actors = stack.enter_context(closing(Actors(work, session.workers, "replicate {}".format)))
        yield from ((part, actors.busy) for _, part in actors.results(missing))


def fit_replicate(bootstrap: Bootstrap, replicate: int) -> Part:
    """One row for each model. Matrices are lists, row by row, and rates are per span."""
    estimates = bootstrap.fit(replicate)
    columns = {
        "blocks": [estimate.blocks for estimate in estimates],
        REALIZATION: [replicate] * len(estimates),
    }
    for name, kind in _SCALARS.items():
        columns[name] = pa.array([getattr(estimate, name) for estimate in estimates], kind)
    for name in _MATRICES:
        columns[name] = pa.array([getattr(estimate, name).ravel() for estimate in estimates], _FLOATS)
    points = tuple(range(len(estimates)))
    return encode(pa.table(columns | {POINT: points}), [Block(points, replicate, replicate + 1)])


def _stored(bootstrap: Bootstrap, parts: Parts) -> list[list[Estimate]]:
    spans = dict.fromkeys(range(len(bootstrap.model.variants)), (0, bootstrap.count))
    table = pa.concat_tables(parts.tables(spans, ["blocks", *_SCALARS, *_MATRICES]))
    replicates: list[list[Estimate]] = [[] for _ in range(bootstrap.count)]
    for batch in table.sort_by(POINT).to_batches(1):
        row = {name: batch[name][0] for name in batch.column_names}
        blocks = row["blocks"].as_py()
        matrices: dict[str, Any] = {
            name: np.array(row[name].values).reshape(-1, blocks + (name == "rates")) for name in _MATRICES
        }
        scalars = {name: row[name].as_py() for name in _SCALARS}
        replicates[row[REALIZATION].as_py()].append(Estimate(**matrices, **scalars))
    return replicates


def _study(bootstrap: Bootstrap) -> dict[str, str]:
    """All that decides a replicate, but for the code."""
    study = bootstrap.model.study
    settings = {name: str(value) for name, value in dataclasses.asdict(study.settings).items()}
    return {name: value for name, value in settings.items() if name not in _FREE_TO_CHANGE} | {
        "data": study.data_digest()
    }


def _manifest(bootstrap: Bootstrap) -> Manifest:
    points = {point: list(variant) for point, variant in enumerate(bootstrap.model.variants)}
    return Manifest(
        experiment="bootstrap",
        code=[fingerprint(infer_network)],
        seed=bootstrap.model.study.settings.seed,
        parameters=["blocks", "outside"],
        points=points,
        targets=dict.fromkeys(points, bootstrap.count),
        definition={
            "name": "bootstrap",
            "realizations": bootstrap.count,
            "until": None,
            "labels": [],
            "mean_of_all": False,
            "measures": [to_json(Mean("held_out")), to_json(Mean("log_likelihood"))],
            "charts": [],
            "titles": {},
            "study": _study(bootstrap),
        },
    )


def _check_same_study(bootstrap: Bootstrap, folder: Folder) -> None:
    before = Manifest.read(folder).definition.get("study", {}) if folder.has(MANIFEST) else {}
    for name, value in _study(bootstrap).items():
        if before.get(name, value) != value:
            setting = f"{name} {before[name]}, not {value}".replace("None", "by default")
            difference = "other people, features, times, step or end" if name == "data" else setting
            raise InputError(
                f"{folder} was made with {difference}; change that back, or choose another folder"
            )


class _Copied:
    """Arrives as a copy of its value. Ray's own arrays are read-only, and kernels would compile anew."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (pickle.dumps(self._value, protocol=4),)


def _warm_up(settings: Settings) -> None:
    size: dict[str, Any] = {"blocks": 1} if settings.model == "blocks" else {"pairs": 1, "strength": 1}
    people = np.arange(20.0)
    infer_network(
        people, people // 4, model=settings.model, likelihood=settings.likelihood, subsamples=2, **size
    )
