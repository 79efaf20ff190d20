"""`raysim run`."""

import logging
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from estimators.errors import InputError
from raysim.cli.definitions import bundled, load_sweeps
from raysim.cli.folders import check_layout
from raysim.cli.summary import settings_of

if TYPE_CHECKING:
    from raysim.sweep import Sweep

logger = logging.getLogger(__name__)


@click.command(epilog=f"Bundled sweeps: {', '.join(bundled())}.")
@click.argument("source", metavar="SWEEP")
@click.option(
    "--out", metavar="DIR", help="A folder or an address such as s3://bucket/study.  [default: results/SWEEP]"
)
@click.option("--realizations", type=int, metavar="N", help="Instead of the sweep's own number.")
@click.option("--seed", type=int, metavar="S", help="Instead of the sweep's own seed.")
@click.option("--workers", type=int, metavar="N", help="Cores to use; 1 runs without Ray.  [default: all]")
@click.option("--address", metavar="ADDRESS", help="A running Ray cluster, or auto.")
@click.option(
    "--accept-changes",
    is_flag=True,
    help="Go on with changed code, if stored rows come out the same under it.",
)
@click.option(
    "--redo",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set aside the rows with this value, and make them again.",
)
@click.option("--retry-failed", is_flag=True, help="Try again the realizations that were recorded as failed.")
@click.option("--dry-run", is_flag=True, help="Show the points, the rows and the time, and write nothing.")
def run(
    *,
    source: str,
    out: str | None,
    realizations: int | None,
    seed: int | None,
    workers: int | None,
    address: str | None,
    accept_changes: bool,
    redo: tuple[str, ...],
    retry_failed: bool,
    dry_run: bool,
) -> None:
    """Run a sweep, print its table and draw its figures.

    SWEEP is a bundled name or a Python file. Several sweeps get a subfolder each. Run again, it computes only
    what is missing.
    """
    from raysim.cluster.session import Session
    from raysim.engine.identity.opening import WayOn
    from raysim.engine.running.plan import plan_sweep
    from raysim.engine.running.runner import run_sweeps
    from raysim.engine.work.failures import ExperimentError
    from raysim.files.export import csv_text
    from raysim.report.tables import show_points, show_summary
    from raysim.results import Results
    from raysim.store.folder import Folder

    session = Session(workers=workers, address=address)
    changes = {
        name: value for name, value in (("realizations", realizations), ("seed", seed)) if value is not None
    }
    sweeps = [sweep.with_settings(**changes) for sweep in load_sweeps(source)]
    root = Folder(out or f"results/{Path(source).stem}")
    check_layout(root, [str(sweep.name) for sweep in sweeps])
    jobs = [
        (
            sweep,
            root / str(sweep.name) if len(sweeps) > 1 else root,
            WayOn(accept_changes=accept_changes, redo=values, retry_failed=retry_failed),
        )
        for sweep, values in zip(sweeps, _to_redo(redo, sweeps), strict=True)
    ]
    try:
        if dry_run:
            for sweep, folder, way_on in jobs:
                plan = plan_sweep(sweep, folder, workers, way_on)
                click.echo(f"{sweep.name}: {plan}\n{show_points(plan.points)}")
            return
        with session, redirect_stdout(sys.stderr):  # what an experiment prints is no part of the results
            finished = run_sweeps(jobs, session)
    except ExperimentError as error:
        click.echo(f"raysim: {error}", err=True, nl=False)
        sys.exit(1)
    for results in map(Results.of_run, finished):
        tables = {"summary.csv": results.summary()} | (
            {"positions.csv": results.by_position()} if results.lists else {}
        )
        results.folder.write_all({name: csv_text(table).encode() for name, table in tables.items()})
        figures = results.plot() if results.summary()["realizations"].any() else []
        click.echo(show_summary(results))
        logger.info("Wrote %s.", ", ".join([*(str(results.folder / name) for name in tables), *figures]))


def _to_redo(texts: tuple[str, ...], sweeps: list["Sweep"]) -> list[dict[str, list[str]]]:
    """For each sweep, the values to redo. Of several sweeps, those that lack them are left as they are."""
    from raysim.engine.identity.continuation import manifest_of, points_named

    values: dict[str, list[str]] = {}
    for text in texts:
        ((name, value),) = settings_of((text,)).items()
        values.setdefault(name, []).append(value)
    if len(sweeps) == 1 or not values:
        return [values] * len(sweeps)
    chosen, faults = [], []
    for sweep in sweeps:
        try:
            points_named(manifest_of(sweep), values)
            chosen.append(values)
        except InputError as error:
            chosen.append({})
            faults.append(error)
    if not any(chosen):
        raise faults[-1]
    return chosen
