"""A sweep as users meet it: a definition that can be run, planned and replayed."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from estimators.errors import InputError
from raysim.cluster.session import Session
from raysim.engine.definition.replay import Replay
from raysim.engine.definition.sweep import Definition, by_name
from raysim.engine.identity.opening import WayOn
from raysim.engine.running.plan import Plan, plan_sweep
from raysim.engine.running.rerun import replay_row
from raysim.engine.running.runner import run_sweep
from raysim.results import Results
from raysim.store.folder import Folder

loading_file: ContextVar[Path | None] = ContextVar("loading_file", default=None)
"""Set while a command reads a file for its sweeps, which must then not run by themselves."""


class Sweep(Definition):
    """An experiment, the points at which to run it, and how often. Mistakes are refused at once.

    `points` is a list of dicts or a DataFrame, each is crossed with `grid`, and `fixed` holds everywhere.
    With `until`, `realizations` is a cap. `measures` add to the experiment's, and `charts` replace its own.

    With `on_error="record"`, a realization that fails is stored with its error, and the run goes on. One that
    runs for more than `timeout` seconds is ended, and has failed. `cpus` and `memory`, in bytes, are what Ray
    reserves for a realization. `unrepeatable` names outputs that may differ when a row is made again.
    """

    def run(
        self,
        out: str | os.PathLike[str],
        *,
        workers: int | None = None,
        address: str | None = None,
        progress: bool = True,
        accept_changes: bool = False,
        redo: Mapping[str, Any] | None = None,
        retry_failed: bool = False,
    ) -> Results:
        """Compute the rows that the folder `out` lacks, and return this sweep's results.

        It runs on the Ray at `address`, or on the one that this process has started, or else on a private
        one with `workers` cores (by default all). `workers=1` stays in this process, and so by default does
        a sweep of a few seconds that runs none of your own code.

        A folder that other code made is refused. With `accept_changes`, stored rows are made again for up to
        a minute, and the run goes on if they come out the same. `redo={"method": "mine"}` sets aside the rows
        that have these values, and makes them again. `retry_failed` does that for recorded failures.
        """
        if loading := loading_file.get():
            raise InputError(
                f"{loading} runs a sweep as it loads; run it with python, "
                'or put that under if __name__ == "__main__":'
            )
        way_on = WayOn(accept_changes=accept_changes, redo=by_name("redo", redo), retry_failed=retry_failed)
        with Session(workers=workers, address=address) as session:
            return Results.of_run(run_sweep(self, Folder(out), session, way_on, progress=progress))

    def plan(self, out: str | os.PathLike[str] | Folder | None = None, *, workers: int | None = None) -> Plan:
        """A dry run: the points, the rows, and the time that those missing from `out` would take."""
        return plan_sweep(self, None if out is None else Folder(out), workers, WayOn())

    def replay(
        self,
        out: str | os.PathLike[str] | Folder | Results,
        row: Mapping[str, Any] | None = None,
        /,
        *,
        check: bool = True,
        **values: Any,
    ) -> Replay:
        """Make one row of the folder `out` again, in this process, and raise unless it is as stored.

        Name it by a `row` of the results, or by `realization` and the parameters that vary, as in
        `sweep.replay("results", realization=7, beta=0.5, method="gmla")`. With `check=False` the row may
        differ or be absent, as one that failed is.
        """
        return replay_row(self, out if isinstance(out, Results) else Results(out), row, values, check=check)
