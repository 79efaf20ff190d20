"""`raysim locate`: the likeliest sources of one outbreak, from a network and a table of arrival times."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from estimators.errors import InputError, check_probability
from raysim.cli.network import network_options, plot_option, printable, write_picture

if TYPE_CHECKING:
    import pandas as pd

    from estimators.graph.network import Network
    from estimators.source.locate import Location
    from raysim.files.arrivals import Arrivals

logger = logging.getLogger(__name__)

_SHOWN = 10
_DRAWN, _MOST_DRAWN = 5, 20


@click.command()
@click.argument("network_file", metavar="NETWORK")
@click.argument("arrivals_file", metavar="ARRIVALS")
@click.option("--method", metavar="M", help="pearson (the default), lptv, lptv-linear or gmla.")
@click.option("--beta", type=float, metavar="B", help="The chance of passing along an edge in one step.")
@click.option(
    "--step", metavar="DT", help="A step's length: 1, or with dates 1d, unless given. Also 6h, 30min."
)
@click.option("--nearest-observers", type=int, metavar="K0", help="How many gmla uses; by default √nodes.")
@click.option(
    "--top", type=click.IntRange(min=1), metavar="N", help=f"Nodes to list: {_SHOWN}, or in CSV all."
)
@click.option("--format", "form", type=click.Choice(["text", "csv"]), default="text", show_default=True)
@plot_option
@click.option(
    "--arrival-columns", metavar="A,B", default="node,time", show_default=True, help="ARRIVALS' columns."
)
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read dates such as 01/02/2020."
)
@network_options
def locate(
    *,
    network_file: str,
    arrivals_file: str,
    method: str | None,
    beta: float | None,
    step: str | None,
    nearest_observers: int | None,
    top: int | None,
    form: str,
    plot: Path | None,
    arrival_columns: str,
    date_order: str | None,
    **reading: Any,
) -> None:
    """Rank a network's nodes as the source of one outbreak.

    NETWORK is any file that `raysim network` reads. ARRIVALS is a CSV, TSV, xlsx or Parquet table with the
    columns node and time, and a row for each observer. Times are numbers or dates. An empty time means that
    the node was watched but never reached.
    """
    import estimators
    from raysim.files.arrivals import read_arrivals
    from raysim.files.export import csv_text
    from raysim.files.networks import read_network

    method = _checked_method(method, beta, nearest_observers)
    network = read_network(network_file, **reading)
    arrivals = read_arrivals(arrivals_file, network, columns=arrival_columns, date_order=date_order)
    length = arrivals.times.step(step)
    location = estimators.locate(
        network, arrivals, method=method, beta=beta, step=length, nearest_observers=nearest_observers
    )

    setting = (
        f"{method} on {network.nodes:,} nodes; {arrivals.reached:,} of {len(arrivals):,} observers were "
        f"reached; one step is {arrivals.times.describe_step(length)}."
    )
    if form == "csv":
        logger.info("%s", setting)
        click.echo(csv_text(location.table(top)).encode(), nl=False)
    else:
        click.echo(f"{setting}\n\n{_aligned(location.table(top or _SHOWN))}")
        if len(location.best) > 1:
            click.echo(
                f"\n{len(location.best):,} nodes tie for the top, and share the lowest of their ranks."
            )
    if plot:
        _draw(plot, network, arrivals, location, min(top or _DRAWN, _MOST_DRAWN))


def _checked_method(name: str | None, beta: float | None, nearest_observers: int | None) -> str:
    """The method's name, with its options checked before any file is read."""
    from estimators.source.methods import DEFAULT_METHOD, check_nearest_observers, find_method

    name = DEFAULT_METHOD if name is None else name
    method = find_method(name)
    if beta is not None:
        check_probability("--beta", beta)
    elif method.needs_beta:
        raise InputError(
            f"--method {name} needs --beta, the chance of passing the rumour along an edge in one step; "
            f"give it, or use {DEFAULT_METHOD}, which needs none"
        )
    if check_nearest_observers(nearest_observers) and not method.uses_nearest_observers:
        logger.info("%s makes no use of --nearest-observers.", name)
    if beta is not None and not method.needs_beta:
        logger.info("%s makes no use of --beta.", name)
    return name


def _aligned(table: "pd.DataFrame") -> str:
    scores = ["none" if score == float("-inf") else f"{score:.6g}" for score in table["score"]]
    rows = [
        ("rank", "score", "node"),
        *zip(table["rank"], scores, map(printable, table["node"]), strict=True),
    ]
    rank_width, score_width = (max(len(str(row[column])) for row in rows) for column in (0, 1))
    return "\n".join(f"{rank:>{rank_width}}  {score:>{score_width}}  {node}" for rank, score, node in rows)


def _draw(path: Path, network: "Network", arrivals: "Arrivals", location: "Location", top: int) -> None:
    best = location.table(top)
    best = best[best["score"] > float("-inf")]
    dated = arrivals.times.origin is not None
    write_picture(
        path,
        network,
        times=arrivals,
        candidates=best["node"].tolist(),
        ranks=best["rank"].tolist(),
        time_label=f"days since {arrivals.times.describe_moment(0)}" if dated else "arrival time",
        title=f"Likeliest sources by {location.method} in {network.name}",
    )
