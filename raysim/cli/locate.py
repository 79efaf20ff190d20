"""`raysim locate`: the likeliest sources of one outbreak, from a network and a table of what was seen."""

import logging
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from estimators.errors import check_probability
from raysim.cli.inputs import check_not_input, contact_options, network_of, time_of
from raysim.cli.pictures import picture_option, write_figure
from raysim.cli.processes import ProcessCommand, process_options
from raysim.terminal import printable

if TYPE_CHECKING:
    from estimators.source.location import Location

logger = logging.getLogger(__name__)

_SHOWN = 10
_DRAWN, _MOST_DRAWN = 5, 20
_CHANCE = click.FloatRange(0, 1)


class _MethodOption(click.Option):
    """It lists the methods when help is asked for, since loading them would slow `raysim --help`."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from estimators.source.methods import METHODS

        times, states = (
            ", ".join(name for name, method in METHODS.items() if kind in method.takes)
            for kind in ("arrivals", "snapshot")
        )
        text = f"For times: {times}. For states: {states}. By default, the best that suits the data."
        lines = textwrap.fill(text, 50, break_on_hyphens=False)
        return "--method M", f"\b\n{lines}"


@click.command(cls=ProcessCommand)
@click.argument("network_file", metavar="NETWORK")
@click.argument("table_file", metavar="TABLE")
@click.option("--method", cls=_MethodOption)
@click.option(
    "--step", metavar="DT", help="The time that rates refer to: 1, or with dates 1d, unless given. Also 6h."
)
@click.option("--age", metavar="DT", help="From the start of the outbreak to the snapshot, if it is known.")
@click.option("--time", metavar="T", help="When the snapshot was taken, if its table does not say.")
@click.option(
    "--false-positives", type=_CHANCE, metavar="P", help="The chance that a spared node seems reached."
)
@click.option(
    "--false-negatives", type=_CHANCE, metavar="P", help="The chance that a reached node seems spared."
)
@click.option("--prior", metavar="FILE", help="A table with node, and prior, weight or population.")
@click.option(
    "--candidates",
    multiple=True,
    metavar="A,B",
    help="The possible sources; or a table with the column node.",
)
@click.option(
    "--sources", type=click.IntRange(min=1), metavar="N", help="How many there are, if it is known."
)
@click.option("--level", type=float, default=0.95, show_default=True, help="How sure sets and intervals are.")
@click.option(
    "--simulations",
    type=click.IntRange(min=0),
    metavar="N",
    help="Outbreaks that calibrate: 100 or more, or 0.",
)
@click.option("--nearest-observers", type=int, metavar="K0", help="How many gmla uses; by default √nodes.")
@click.option(
    "--top", type=click.IntRange(min=1), metavar="N", help=f"Nodes to list: {_SHOWN}, or in CSV all."
)
@click.option("--format", "form", type=click.Choice(["text", "csv"]), default="text", show_default=True)
@picture_option("the answer and its evidence")
@click.option("--coordinates", metavar="FILE", help="For --plot: a table with node, x and y, or lon and lat.")
@click.option("--arrival-columns", metavar="A,B", help="TABLE's columns, if they are not node,time.")
@click.option("--snapshot-columns", metavar="A,B[,C]", help="TABLE's columns, if not node,state[,time].")
@click.option(
    "--count-columns", metavar="A[,B,C]", help="Those of place, date and cases, in a table of counts."
)
@click.option("--skip-unknown", is_flag=True, help="Leave out TABLE's nodes that the network lacks.")
@contact_options
def locate(
    *,
    table_file: str,
    method: str | None,
    step: str | None,
    prior: str | None,
    candidates: tuple[str, ...],
    sources: int | None,
    level: float,
    simulations: int | None,
    nearest_observers: int | None,
    top: int | None,
    form: str,
    plot: Path | None,
    coordinates: str | None,
    **options: Any,
) -> None:
    """Rank a network's nodes as the source of one outbreak.

    NETWORK is any file that `raysim network` reads, or with --duration or --contacts a table of timed
    contacts. TABLE is a CSV, TSV, xlsx or Parquet file with one of these sets of columns:

    \b
    node,time    When each observer was reached: a number or a date, <=5 for
                 "by then", or 3..6. Empty if it was watched and never reached.
    node,state   A snapshot: S, E, I or R, or yes or no for ever reached. A
                 third column, time, may say when each node was tested.
    node,date,cases
                 Counts, of which each node's first above 0 is its arrival.
                 They may also have a column for each date, or for each node.

    Give what you know of the process; the rates that you leave out are fitted. The default methods also give
    each node's probability, the smallest set that holds the source at --level, the start, and checks of the
    model against the data.
    """
    import estimators
    from raysim.files.node_values import read_candidates, read_coordinates, read_prior
    from raysim.files.observations import read_observation

    level, (kind, settings) = check_probability("--level", level), process_options(options)
    check_not_input([plot], options["network_file"])
    if coordinates and not plot:
        raise click.UsageError("--coordinates is for the picture; add --plot FILE, or leave it out")
    _check_method(method, settings, nearest_observers)
    reading = {
        name: options.pop(name)
        for name in ("arrival_columns", "snapshot_columns", "count_columns", "skip_unknown")
    }
    of_snapshot = {name: options.pop(name) for name in ("age", "time", "false_positives", "false_negatives")}
    network = network_of(weights="weighted" in settings or settings.get("beta") == "weights", **options)
    record = read_observation(
        table_file,
        network,
        of_snapshot={name: time_of(value) for name, value in of_snapshot.items() if value is not None},
        date_order=options["date_order"],
        encoding=options["encoding"],
        **reading,
    )
    places = read_coordinates(coordinates, network, options["encoding"]) if coordinates else None
    location = estimators.locate(
        network,
        record,
        method=method,
        process=kind,
        prior=read_prior(prior, network, options["encoding"]) if prior else None,
        candidates=read_candidates(candidates, network, options["encoding"]) if candidates else None,
        sources=sources,
        step=record.times.step(step),
        nearest_observers=nearest_observers,
        simulations=simulations,
        **settings,
    )
    _show(location, level, top, form)
    if plot:
        from raysim.plots.location import draw_location

        drawn = min(top or _DRAWN, _MOST_DRAWN)
        write_figure(plot, lambda: draw_location(location, level=level, top=drawn, coordinates=places))


def _check_method(name: str | None, settings: dict[str, Any], nearest_observers: int | None) -> None:
    """Before any file is read. No default method uses K0, and each uses the process."""
    from estimators.source.methods import check_nearest_observers, check_process, find_method

    method = None if name is None else find_method(name)
    if check_nearest_observers(nearest_observers) and not (method and method.uses_nearest_observers):
        logger.info("%s makes no use of --nearest-observers.", name or "The default method")
    if name is None or method is None:
        return
    rates = [setting for setting in settings if setting != "weighted"]
    if not rates:
        check_process(name, method, None, "--beta")
    for setting in [] if method.uses_process else rates:
        if settings[setting] != "weights":
            logger.info("%s makes no use of --%s.", name, setting.replace("_", "-"))


def _show(location: "Location", level: float, top: int | None, form: str) -> None:
    from raysim.cli.findings import findings_of, ranking_of, setting_of
    from raysim.files.export import csv_text

    if location.evidence is not None:
        location.evidence.warns_of_checks = False
    findings = list(map(printable, findings_of(location, level)))
    if form == "csv":
        logger.info("%s", "\n".join([setting_of(location), *findings]))
        click.echo(csv_text(location.table(top, level)).encode(), nl=False)
        return
    click.echo(f"{setting_of(location)}\n\n{ranking_of(location.table(top or _SHOWN))}")
    if len(location.best) > 1:
        click.echo(f"\n{len(location.best):,} nodes tie for the top, and share the lowest of their ranks.")
    if findings:
        click.echo("\n" + "\n".join(findings))
