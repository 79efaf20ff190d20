"""`raysim replay`: one row of a sweep again, with what lay behind it."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from estimators.errors import InputError
from raysim.cli.definitions import bundled, load_sweeps
from raysim.cli.folders import results_in
from raysim.cli.pictures import plot_option, write_figure
from raysim.cli.summary import settings_of
from raysim.terminal import printable

if TYPE_CHECKING:
    from raysim.engine.definition.replay import Replay
    from raysim.sweep import Sweep

logger = logging.getLogger(__name__)


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("where", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--realization", type=int, metavar="R", help="The row's realization, counted from 0.")
@click.option(
    "--sweep", "source", metavar="SWEEP", help="The file that made DIR, unless the sweep is bundled."
)
@plot_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the edges, nodes, arrivals and scores there, as CSV.",
)
@click.option("--check/--no-check", default=True, help="Whether to fail if the row is not as stored.")
def replay(
    *,
    folder: str,
    where: tuple[str, ...],
    realization: int | None,
    source: str | None,
    plot: Path | None,
    out: Path | None,
    check: bool,
) -> None:
    """Make one row of a sweep again, and show it.

    Name the row by its realization and the parameters that vary. For example:

    raysim replay results/figure3 --realization 7 "network=ER(n=1000, k=8)" beta=0.5 alpha=0 method=gmla
    """
    from raysim.engine.running.rerun import replay_row

    values: dict[str, object] = dict(settings_of(where))
    if realization is not None or "realization" in values:
        values["realization"] = click.INT(values.get("realization", realization))
    results, *others = results_in(folder)
    if others:
        raise InputError(f"{folder} holds several sweeps; give one's folder, such as {results.folder}")
    sweep = _sweep_called(results.manifest.definition["name"], source)
    replayed = replay_row(sweep, results, None, values, check=check)
    width = max(map(len, replayed.row))
    lines = [f"{name:{width}}  {value}" for name, value in replayed.row.items()]
    lines += ["", *replayed.describe().split("\n")] if replayed.describe() else []
    click.echo("\n".join(map(printable, lines)))
    if check:
        logger.info("The row is as stored.")
    if plot:
        write_figure(plot, replayed.draw)
    if out:
        _write_tables(replayed, out)


def _write_tables(replayed: "Replay", out: Path) -> None:
    """The names are those that users give their own data, so no other file is ever replaced."""
    from raysim.files.export import csv_text

    files = {out / f"{name}.csv": csv_text(table).encode() for name, table in replayed.tables().items()}
    if not files:
        raise InputError("this experiment has nothing but the row to write; run it without --out")
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists, with other content; remove it, or give another --out")
    out.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    logger.info("Wrote %s.", ", ".join(map(str, files)))


def _sweep_called(name: str, source: str | None) -> "Sweep":
    """A folder holds no code and names no file, so that opening someone else's runs nothing of theirs."""
    for candidate in [source] if source else bundled():
        sweeps = load_sweeps(candidate)
        for sweep in sweeps:
            if sweep.name == name or (source and len(sweeps) == 1):
                return sweep
    if source:
        raise InputError(f"{source} defines several sweeps, and none is called {name}; give that name to one")
    raise InputError(f"the sweep {name} is not a bundled one; give the file that defines it with --sweep")
