"""The bootstrap stored like a sweep: a replicate is a realization, and each model a point."""

import dataclasses
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from estimators.hidden.fitting.bootstrap import Bootstrap
from estimators.hidden.infer import infer_network
from estimators.hidden.optimize.estimate import Estimate
from raysim.engine.fingerprint import fingerprint
from raysim.engine.measures import Mean, to_json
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


def stored_replicates(bootstrap: Bootstrap, parts: Parts) -> list[list[Estimate]]:
    """What `bootstrap.fit` gave for each replicate, from the rows."""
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
    study = bootstrap.study
    settings = {name: str(value) for name, value in dataclasses.asdict(study.settings).items()}
    return {name: value for name, value in settings.items() if name not in _FREE_TO_CHANGE} | {
        "data": study.data_digest()
    }


def manifest_of(bootstrap: Bootstrap) -> Manifest:
    points = {point: list(variant) for point, variant in enumerate(bootstrap.model.variants)}
    return Manifest(
        experiment="bootstrap",
        code=[fingerprint(infer_network)],
        seed=bootstrap.study.settings.seed,
        parameters=["blocks", "outside"],
        points=points,
        targets=dict.fromkeys(points, bootstrap.count),
        definition={
            "name": "bootstrap",
            "realizations": bootstrap.count,
            "until": None,
            "labels": [],
            "defaulted": [],
            "mean_of_all": False,
            "measures": [to_json(Mean("held_out")), to_json(Mean("log_likelihood"))],
            "charts": [],
            "titles": {},
            "study": _study(bootstrap),
        },
    )


def check_same_study(bootstrap: Bootstrap, folder: Folder) -> None:
    before = Manifest.read(folder).definition.get("study", {}) if folder.has(MANIFEST) else {}
    for name, value in _study(bootstrap).items():
        if before.get(name, value) != value:
            setting = f"{name} {before[name]}, not {value}".replace("None", "by default")
            difference = "other people, features, times, step or end" if name == "data" else setting
            raise InputError(
                f"{folder} was made with {difference}; change that back, or choose another folder"
            )
