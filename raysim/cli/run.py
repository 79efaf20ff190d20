"""`raysim run`."""

import logging
import sys
from pathlib import Path

import click

from raysim.cli.definitions import bundled, load_sweeps
from raysim.cli.folders import check_layout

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
@click.option("--dry-run", is_flag=True, help="Show the points, the rows and the time, and write nothing.")
def run(
    source: str,
    out: str | None,
    realizations: int | None,
    seed: int | None,
    workers: int | None,
    address: str | None,
    dry_run: bool,
) -> None:
    """Run a sweep, print its table and draw its figures.

    SWEEP is a bundled name or a Python file. Several sweeps get a subfolder each. Run again, it computes only
    what is missing.
    """
    from raysim.cluster.session import Session
    from raysim.engine.runner import announce, check_folder, run_sweep
    from raysim.engine.shards import ExperimentError
    from raysim.files.export import csv_text
    from raysim.report.tables import show_points, show_summary
    from raysim.store.folder import Folder

    session = Session(workers=workers, address=address)
    changes = {
        name: value for name, value in (("realizations", realizations), ("seed", seed)) if value is not None
    }
    sweeps = [sweep.with_settings(**changes) for sweep in load_sweeps(source)]
    root = Folder(out or f"results/{Path(source).stem}")
    jobs = [(sweep, root / str(sweep.name) if len(sweeps) > 1 else root) for sweep in sweeps]
    check_layout(root, [str(sweep.name) for sweep in sweeps])
    try:
        if dry_run:
            for sweep, folder in jobs:
                plan = sweep.plan(folder, workers=workers)
                click.echo(f"{sweep.name}: {plan}\n{show_points(plan.points)}")
            return
        if len(jobs) > 1:  # a later sweep's folder must not be refused after the first one's hours of work
            for sweep, folder in jobs:
                check_folder(sweep, folder)
            for sweep, folder in jobs:
                announce(sweep, folder)
        with session:
            finished = [run_sweep(sweep, folder, session) for sweep, folder in jobs]
    except ExperimentError as error:
        click.echo(f"raysim: {error}", err=True, nl=False)
        sys.exit(1)
    for results in finished:
        results.folder.write("summary.csv", csv_text(results.summary()).encode())
        figures = results.plot()
        click.echo(show_summary(results))
        logger.info("Wrote %s.", ", ".join([str(results.folder / "summary.csv"), *figures]))
