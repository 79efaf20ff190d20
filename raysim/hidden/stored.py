"""The bootstrap as a sweep: a replicate is a realization, and each model a point."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.hidden.fitting.bootstrap import Bootstrap
from estimators.hidden.infer import NPSML_VERSION
from estimators.hidden.optimize.estimate import Estimate
from estimators.seeds.streams import Streams
from raysim.analysis.measures import Mean
from raysim.engine.definition.experiment import Columns, Experiment, Parameter, Point
from raysim.engine.definition.points import Points
from raysim.store.columns import POINT, REALIZATION
from raysim.store.parts import Parts
from raysim.sweep import Sweep

_SCALARS = ("log_likelihood", "held_out", "converged")
_MATRICES = ("rates", "memberships", "outcomes")
# These change which replicates are used, and how, but not what any of them is.
_FREE_TO_CHANGE = ("subsamples", "refine")


class BootstrapReplicate(Experiment):
    """One row for each model. Matrices are lists, row by row, and rates are per span."""

    name = "bootstrap"
    parameters = {"blocks": Parameter(), "outside": Parameter()}  # noqa: RUF012
    measures = (Mean("held_out"), Mean("log_likelihood"))

    def __init__(self, bootstrap: Bootstrap) -> None:
        self._bootstrap = bootstrap
        settings = dataclasses.asdict(bootstrap.study.settings)
        self.declared = (
            {
                name: str(value).replace("None", "by default")
                for name, value in settings.items()
                if name not in _FREE_TO_CHANGE
            }
            | {"people, features, times, step or end": f"#{bootstrap.study.data_digest()}"}
            | NPSML_VERSION
        )

    def run(self, streams: Streams, batch: Sequence[Point]) -> Columns:
        fitted = dict(
            zip(self._bootstrap.model.variants, self._bootstrap.fit(streams.realization), strict=True)
        )
        estimates = [fitted[point["blocks"], point["outside"]] for point in batch]
        return {name: [getattr(estimate, name) for estimate in estimates] for name in _SCALARS} | {
            name: [getattr(estimate, name).ravel() for estimate in estimates] for name in _MATRICES
        }


def sweep_of(bootstrap: Bootstrap) -> Sweep:
    return Sweep(
        BootstrapReplicate(bootstrap),
        points=[{"blocks": blocks, "outside": outside} for blocks, outside in bootstrap.model.variants],
        realizations=bootstrap.count,
        seed=bootstrap.study.settings.seed,
    )


def stored_replicates(count: int, points: Points, parts: Parts) -> list[list[Estimate]]:
    """What `Bootstrap.fit` gave for each replicate, from the rows."""
    spans = dict.fromkeys(points.values, (0, count))
    table = pa.concat_tables(parts.tables(spans, ["blocks", "outside", *_SCALARS, *_MATRICES]))
    replicates: list[list[Estimate]] = [[] for _ in range(count)]
    for batch in table.sort_by(POINT).to_batches(1):
        row = {name: batch[name][0] for name in batch.column_names}
        blocks = row["blocks"].as_py()
        matrices: dict[str, Any] = {
            name: np.array(row[name].values).reshape(-1, blocks + (name == "rates")) for name in _MATRICES
        }
        scalars = {name: row[name].as_py() for name in ("outside", *_SCALARS)}
        replicates[row[REALIZATION].as_py()].append(Estimate(**matrices, **scalars))
    return replicates
