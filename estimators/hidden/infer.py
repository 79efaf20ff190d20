"""The hidden network of one data set."""

import logging
from collections.abc import Collection
from typing import Any

from threadpoolctl import threadpool_limits

from estimators.errors import InputError
from estimators.hidden.fitting.block_fit import fit_blocks
from estimators.hidden.fitting.bootstrap import RunReplicates, run_here
from estimators.hidden.fitting.function_fit import fit_edge_function
from estimators.hidden.inputs.flows import Flows
from estimators.hidden.inputs.tables import as_table
from estimators.hidden.networks.block_network import BlockNetwork
from estimators.hidden.networks.edge_network import EdgeNetwork
from estimators.hidden.settings import Settings
from estimators.hidden.study import Study

logger = logging.getLogger(__name__)

NPSML_VERSION = {"NPSML": "version 1"}
"""Raise it with any change that alters a fit. Stored replicates of an earlier version are then not used."""


def infer_network(
    features: Any,
    times: Any,
    *,
    categorical: Collection[str] = (),
    start: Any = None,
    step: Any = None,
    end: Any = None,
    run_replicates: RunReplicates = run_here,
    **settings: Any,
) -> BlockNetwork | EdgeNetwork:
    """Find the groups that people fall into and the influence between them, from who reacted when.

    `features` has one row a person. Text columns, and those named in `categorical`, are categories.
    `times` has one row a person and one column a cascade: first-reaction times or dates, missing for never.
    Or it is a `Flows`, for snapshots. `start`, `step` and `end` set the grid of times.
    `run_replicates` fits the bootstrap; `raysim.Replicates` does that on Ray, and stores it.
    The other keywords are those of `Settings`, such as `blocks=[3, 4, 5]`, `model="function"` or `seed`.

    Returns a `BlockNetwork`, or for `model="function"` an `EdgeNetwork`. Read its `notes`.
    """
    checked = Settings.checked(**settings)
    table = as_table(features, "features", "feature")
    if not isinstance(times, Flows):
        times = Flows.from_times(times, start=start, step=step, end=end)
    elif not (start is None and step is None and end is None):
        raise InputError(
            "start, step and end have no effect on snapshots or other ready Flows; leave them out"
        )
    coded = [categorical] if isinstance(categorical, str) else categorical
    fit = fit_blocks if checked.model == "blocks" else fit_edge_function
    # The matrices are small, and one thread gives the same bits here as on any worker.
    with threadpool_limits(1):
        study = Study.of(table, coded, times, checked, getattr(run_replicates, "local_workers", 0))
        network = fit(study, table, run_replicates)
    if not network.converged:
        logger.warning("The fit did not converge; see its notes.")
    return network
