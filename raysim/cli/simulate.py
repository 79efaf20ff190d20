"""`raysim simulate`: one outbreak on a network or on timed contacts."""

import logging
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from estimators.errors import InputError
from raysim.cli.inputs import check_not_input, contact_options, is_timed, network_of, time_of
from raysim.cli.pictures import PICTURES, picture_option, write_figure
from raysim.cli.processes import ProcessCommand, process_options
from raysim.terminal import in_columns, printable

if TYPE_CHECKING:
    from estimators.process.outbreak import Outbreak

logger = logging.getLogger(__name__)

_SHOWN = 10


@click.command(cls=ProcessCommand)
@click.argument("network_file", metavar="NETWORK")
@click.option("--source", multiple=True, metavar="NODE", help="Where it begins; repeat it for several.")
@click.option("--sources", type=int, metavar="N", help="Draw so many sources instead.  [default: 1]")
@click.option("--start", metavar="T", help="On contacts, when it begins.  [default: a uniform moment]")
@click.option("--until", metavar="T", help="The end time.")
@click.option("--seed", type=int, metavar="S", help="The random seed.  [default: a new one, which is shown]")
@click.option("--format", "form", type=click.Choice(["text", "csv"]), default="text", show_default=True)
@click.option(
    "--curves",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write the number in each state over time to this CSV file, or draw it to a PNG, PDF or SVG.",
    multiple=True,
)
@picture_option("the outbreak on the network")
@contact_options
def simulate(
    *,
    source: tuple[str, ...],
    sources: int | None,
    start: str | None,
    until: str | None,
    seed: int | None,
    form: str,
    curves: tuple[Path, ...],
    plot: Path | None,
    **options: Any,
) -> None:
    """Run one outbreak, and show who was infected when, and by whom.

    NETWORK is any file that `raysim network` reads, or with --duration or --contacts a table of timed
    contacts, whose --columns are the time, the two nodes and any end. A distribution is one of SciPy's:

    \b
    raysim simulate network.txt --beta 0.3 --gamma 0.2
    raysim simulate network.txt --rate 1.3 --latent 2 --infectious "gamma(3, scale=0.5)"
    raysim simulate office.dat --duration 20 --rate 0.005 --curves curves.png
    """
    import estimators
    from estimators.process.recipes import process_of
    from raysim.files.export import csv_text
    from raysim.files.nodes import labels_named

    for path in curves:
        if path.suffix.lower() not in (".csv", *PICTURES):
            raise InputError(f"--curves is {str(path)!r}; give a file that ends in .csv, .png, .pdf or .svg")
    check_not_input([*curves, plot], options["network_file"])
    kind, settings = process_options(options)
    if kind is None and settings.keys() <= {"weighted"}:
        raise InputError(
            "no process is given; give --beta for a rumour, --rate for an epidemic, or see --help"
        )
    if options["date_order"] and not is_timed(options):
        raise InputError("--date-order is for timed contacts; add --duration or --contacts, or leave it out")
    process = process_of(kind, settings)
    network = network_of(weights=process.needs_weights, **options)
    seed = secrets.randbelow(10**9) if seed is None else seed
    outbreak = estimators.simulate(
        network,
        process,
        source=labels_named("--source", source, network) if source else None,
        sources=sources,
        start=time_of(start),
        until=time_of(until),
        seed=seed,
    )

    account = [f"{process} on {network.name}, seed {seed}.", outbreak.describe(), *_course(outbreak)]
    if form == "csv":
        logger.info("%s", printable(" ".join(account)))
        click.echo(csv_text(outbreak.table()).encode(), nl=False)
    else:
        click.echo("\n".join(map(printable, account)) + f"\n\n{_first_cases(outbreak)}")
    for path in curves:
        _write_curves(path, outbreak, str(process))
    if plot:
        from raysim.plots.outbreak_map import draw_outbreak

        write_figure(plot, lambda: draw_outbreak(outbreak))


def _course(outbreak: "Outbreak") -> list[str]:
    peak = round(outbreak.peak * outbreak.network.nodes)
    lines = [f"At most {peak:,} were infectious at once, at {outbreak.describe_time(outbreak.peak_time)}."]
    if outbreak.axis.origin is not None:
        lines.append("The contacts have dates, so rates are per day and lengths of time are in days.")
    return lines


def _first_cases(outbreak: "Outbreak") -> str:
    table = outbreak.table().dropna(subset="time").sort_values("time", kind="stable")
    columns = {}
    for name in ("time", "infectious", "recovered"):
        if name == "time" or (table[name].notna().any() and not table[name].equals(table["time"])):
            columns[name] = [_cell(time, outbreak) for time in table[name][:_SHOWN]]
    named = {"node": table["node"][:_SHOWN], "infected_by": table["infected_by"][:_SHOWN].fillna("")}
    more = f"\n... and {len(table) - _SHOWN:,} more; --format csv lists every node." * (len(table) > _SHOWN)
    return in_columns(columns | named, right=len(columns)) + more


def _cell(time: Any, outbreak: "Outbreak") -> str:
    if time != time:
        return ""
    return (
        f"{time:.{10 if outbreak.network.timed or outbreak.in_steps else 4}g}"
        if isinstance(time, float)
        else str(time)
    )


def _write_curves(path: Path, outbreak: "Outbreak", title: str) -> None:
    if path.suffix.lower() == ".csv":
        from raysim.files.export import csv_text

        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(csv_text(outbreak.curves()).encode())
        logger.info("Wrote %s.", path)
    else:
        from raysim.plots.curves import draw_curves

        write_figure(path, lambda: draw_curves(outbreak, title=title))
