"""`raysim infer`: the hidden network behind a table of who reacted when."""

import importlib
import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import click

from estimators.errors import InputError
from raysim.cli.describe import date_order_option, encoding_option
from raysim.terminal import printable

if TYPE_CHECKING:
    from raysim.cluster.session import Session
    from raysim.hidden.job import Job

logger = logging.getLogger(__name__)


def _names(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for text in given for name in text.split(",") if name.strip()]


def _counts(_context: click.Context, _option: click.Parameter, given: str | None) -> list[int] | None:
    """3,4,5 or 3-5."""
    if given is None:
        return None
    ranges = [re.fullmatch(r"\s*(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s*", part) for part in given.split(",")]
    if not all(found and int(found[1]) <= int(found[2] or found[1]) for found in ranges):
        raise InputError(f"--blocks is {given!r}; give whole numbers, as in 3,4,5 or 1-8")
    return [
        count for found in ranges if found for count in range(int(found[1]), int(found[2] or found[1]) + 1)
    ]


def _columns(name: str, text: str, metavar: str = "COLUMN[,...]", **more: Any) -> Any:
    return click.option(name, metavar=metavar, multiple=True, callback=_names, help=text, **more)


@click.command()
@click.argument("table", metavar="TABLE")
@_columns("--time", "First-reaction times or dates, one column a cascade, empty for never.")
@_columns("--features", "What is known of each person.", required=True)
@click.option(
    "--out", metavar="DIR", required=True, help="A folder, or an address such as s3://bucket/study."
)
@click.option(
    "--blocks", metavar="Q[,...]", callback=_counts, help="The numbers of blocks to try.  [default: 1-6]"
)
@click.option("--start", metavar="T", help="Who has reacted by then is a seed.  [default: the first time]")
@click.option("--step", metavar="DT", help="Also 6h or 30min for dates.  [default: about 1/50 of the span]")
@click.option("--end", metavar="T", help="When observation stopped.  [default: the last time]")
@_columns("--categorical", "Features whose numbers are codes.")
@click.option("--id", metavar="COLUMN", help="Rows with one label here are one person, as in a log.")
@click.option("--cascade", metavar="COLUMN", help="Which cascade a row of a log or of snapshots belongs to.")
@click.option("--people", metavar="TABLE", help="Everybody's --id and features, if the log lacks them.")
@_columns("--status", "0/1 snapshots: one column with --time, or several with --at.")
@_columns("--at", "The time of each --status column.", "T[,...]")
@date_order_option
@encoding_option
@_columns("--map", "The two features to draw on.  [default: longitude and latitude, or the first two]", "X,Y")
@click.option(
    "--against", metavar="FILE", help="Test against a table like matrix.csv, or edge(x, y) in FILE.py."
)
@click.option("--forecast", metavar="DT", help="Continue the cascades for this long.")
@click.option("--model", metavar="M", help="blocks (the default), or function for a smooth edge function.")
@click.option("--likelihood", metavar="L", help="tracked (the default), or snapshots for the paper's steps.")
@click.option(
    "--outside/--no-outside", default=None, help="Rates from outside.  [default: if BIC supports them]"
)
@click.option("--anchors", type=int, metavar="M1", help="[default: √people, up to 100]")
@click.option("--anchor-method", metavar="A", help="kmeans (the default), sample or all.")
@click.option("--pairs", type=int, metavar="M2", help="An edge function's free weights.  [default: 400]")
@click.option("--bandwidth", type=float, metavar="H", help="Of the smooth, on standardized features.")
@click.option("--dt", type=float, metavar="DT", help="The Euler step of the snapshot likelihood.")
@click.option("--solver", metavar="S", help="exact (the default), or fast for random partners.")
@click.option("--penalty", metavar="P", help="none, weak (the default), l2, mean, or for a function trend.")
@click.option("--strength", type=float, metavar="X", help="The penalty's.  [default: from the data]")
@click.option("--max-rate", type=float, metavar="X", help="An upper bound on the links, as the paper's 1.")
@click.option("--starts", type=int, metavar="N", help="Starts for each fit of blocks.  [default: 4]")
@click.option("--subsamples", type=int, metavar="N", help="Bootstrap replicates.  [default: 10]")
@click.option("--subsample-size", type=int, metavar="N", help="People in each.  [default: 10000]")
@click.option(
    "--refine/--no-refine", default=None, help="Fit their mean to the whole table.  [default: refine]"
)
@click.option("--seed", type=int, metavar="S", help="[default: 0]")
@click.option(
    "--workers", type=int, metavar="N", help="Ray actors; 1 runs without Ray.  [default: as needed]"
)
@click.option("--address", metavar="ADDRESS", help="A running Ray cluster, or auto.")
def infer(*, table: str, out: str, workers: int | None, address: str | None, **options: Any) -> None:
    """Find the groups that people fall into, and the influence between them, from who reacted when.

    TABLE is a CSV, TSV, xlsx or Parquet file with one row a person. DIR gets matrix.csv, members.csv, more
    tables, figures, and the fit. Run again, it reuses the bootstrap replicates that are there.
    """
    from raysim.cluster.session import Session
    from raysim.hidden.out_folder import check_out, is_new
    from raysim.store.folder import Folder

    def prepare() -> "Job":
        from raysim.hidden.job import Job

        return Job(table, **options)

    folder = Folder(out)
    check_out(folder)
    with Session(workers=workers, address=address) as session:
        if workers is not None and workers > 1 and session.address is None and is_new(folder):
            job = _while_starting(session, prepare)
        else:
            job = prepare()
        fit = job.fit(folder, session)
    report, written = job.write(fit, folder)
    click.echo("\n".join(map(printable, report.splitlines())))
    logger.info("Wrote %s to %s.", ", ".join(name for name in written if not name.endswith(".pdf")), folder)
    job.check_tested(fit)


def _while_starting(session: "Session", prepare: Callable[[], "Job"]) -> "Job":
    """Ray's start is mostly waiting, in which the libraries can load and the table can be read."""
    for module in ("actors", "private"):  # first, so that the two threads import nothing in common
        importlib.import_module(f"raysim.cluster.{module}")
    with ThreadPoolExecutor(1) as thread:
        prepared = thread.submit(prepare)
        session.start()
        return prepared.result()
