"""`raysim locate`: the likeliest sources of one outbreak, from a network and a table of arrival times."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from estimators.errors import InputError, check_probability
from raysim.cli.describe import network_options
from raysim.cli.pictures import plot_option, write_picture
from raysim.terminal import in_columns

if TYPE_CHECKING:
    import pandas as pd

    from estimators.graph.network import Network
    from estimators.observe.arrivals import Arrivals
    from estimators.source.location import Location

logger = logging.getLogger(__name__)

_SHOWN = 10
_DRAWN, _MOST_DRAWN = 5, 20


@click.command()
@click.argument("network_file", metavar="NETWORK")
@click.argument("arrivals_file", metavar="ARRIVALS")
@click.option(
    "--method", metavar="M", help="arrival (the default), arrival-blind, pearson, lptv, lptv-linear or gmla."
)
@click.option(
    "--beta",
    metavar="B",
    help="The chance of passing along an edge in one step; or weights, if they hold it.",
)
@click.option(
    "--gamma", type=click.FloatRange(0, 1), metavar="G", help="The chance of forgetting, for arrival."
)
@click.option("--weighted", is_flag=True, help="An edge of weight w counts as w contacts.")
@click.option("--weight-column", metavar="NAME", help="Which column or attribute holds the weights.")
@click.option("--level", type=float, default=0.95, show_default=True, help="How sure arrival's set is to be.")
@click.option(
    "--simulations",
    type=click.IntRange(min=0),
    metavar="N",
    help="Outbreaks that calibrate arrival: 100 or more, or 0.  [default: 400]",
)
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
    beta: str | None,
    gamma: float | None,
    weighted: bool,
    weight_column: str | None,
    level: float,
    simulations: int | None,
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

    The default method also gives each node's probability, the smallest set of nodes that holds the source at
    --level, and the time at which the outbreak began.
    """
    import estimators
    from raysim.files.arrivals import read_arrivals
    from raysim.files.export import csv_text
    from raysim.files.networks import read_network

    rate, level = _checked_beta(beta, weighted), check_probability("--level", level)
    method = _checked_method(method, rate, gamma, nearest_observers)
    network = read_network(network_file, weights=weight_column or weighted or rate == "weights", **reading)
    arrivals = read_arrivals(arrivals_file, network, columns=arrival_columns, date_order=date_order)
    length = arrivals.times.step(step)
    location = estimators.locate(
        network,
        arrivals.by_label,
        method=method,
        weighted=network.weights is not None,
        beta=rate,
        gamma=gamma,
        step=length,
        nearest_observers=nearest_observers,
        simulations=simulations,
    )

    setting = (
        f"{method} on {network.nodes:,} nodes; {arrivals.reached:,} of {len(arrivals):,} observers were "
        f"reached; one step is {arrivals.times.describe_step(length)}."
    )
    findings = _findings(location, arrivals, level, estimate_beta=rate is None)
    if form == "csv":
        logger.info("%s", " ".join([setting, *findings]))
        click.echo(csv_text(location.table(top, level)).encode(), nl=False)
    else:
        click.echo(f"{setting}\n\n{_ranking(location.table(top or _SHOWN))}")
        if len(location.best) > 1:
            click.echo(
                f"\n{len(location.best):,} nodes tie for the top, and share the lowest of their ranks."
            )
        if findings:
            click.echo("\n" + "\n".join(findings))
    if plot:
        _draw(plot, network, arrivals, location, min(top or _DRAWN, _MOST_DRAWN))


def _checked_beta(text: str | None, weighted: bool) -> float | str | None:
    if text == "weights" and weighted:
        raise InputError("--beta weights and --weighted read the weights in two ways; keep one")
    if text is None or text == "weights":
        return text
    try:
        number = float(text)
    except ValueError:
        raise InputError(f"--beta is {text!r:.40}; give a number from 0 to 1, or the word weights") from None
    return check_probability("--beta", number)


def _checked_method(
    name: str | None, beta: float | str | None, gamma: float | None, nearest_observers: int | None
) -> str:
    """The method's name, with its options checked before any file is read."""
    from estimators.source.methods import DEFAULT_METHOD, check_nearest_observers, find_method

    name = DEFAULT_METHOD if name is None else name
    method = find_method(name)
    if beta is None and method.needs_delays:
        raise InputError(
            f"--method {name} needs --beta, the chance of passing the rumour along an edge in one step; "
            f"give it, or use {DEFAULT_METHOD}, which needs none"
        )
    if check_nearest_observers(nearest_observers) and not method.uses_nearest_observers:
        logger.info("%s makes no use of --nearest-observers.", name)
    if beta is not None and not (method.needs_delays or method.may_use_beta):
        logger.info("%s makes no use of --beta.", name)
    if gamma is not None and not method.may_use_beta:
        logger.info("%s makes no use of --gamma.", name)
    return name


def _findings(location: "Location", arrivals: "Arrivals", level: float, *, estimate_beta: bool) -> list[str]:
    """What `arrival` says besides the ranking, a sentence a line."""
    if location.evidence is None:
        return []
    size, sure = len(location.credible_set(level)), f"{100 * level:g}%"
    nodes = "the top node" if size == 1 else f"the top {size:,} nodes"
    start, interval = _moment(location, arrivals, location.start), location.start_interval(level)
    if interval:
        start += f" ({sure} interval: {' to '.join(_moment(location, arrivals, end) for end in interval)})"
    lines = [f"The smallest {sure} set for the source is {nodes}.", f"The outbreak began at about {start}."]
    if estimate_beta and location.estimated_beta >= 1:
        lines.append("It spread as fast as β = 1 would, or faster; a shorter --step would tell.")
    elif estimate_beta:
        lines.append(f"It spread as fast as β = {location.estimated_beta:.2g} would, with nobody stifled.")
    return lines


def _moment(location: "Location", arrivals: "Arrivals", time: float) -> str:
    """A time with no more digits than the outbreak's length warrants."""
    length = max(value for value in arrivals.values() if math.isfinite(value)) - location.start
    if arrivals.times.origin is None:
        return arrivals.times.describe_moment(round(time, 2 - math.floor(math.log10(length or 1))) + 0.0)
    parts_of_a_day = 1440 if length > 0.1 else 86_400 if length > 0.001 else 86_400_000
    return arrivals.times.describe_moment(round(time * parts_of_a_day) / parts_of_a_day)


def _ranking(table: "pd.DataFrame") -> str:
    scores = ["none" if score == float("-inf") else f"{score:.6g}" for score in table["score"]]
    numbers = {"rank": table["rank"], "score": scores}
    if "probability" in table:
        numbers["probability"] = table["probability"].map("{:#.3g}".format)
    return in_columns(numbers | {"node": table["node"]}, right=len(numbers))


def _draw(path: Path, network: "Network", arrivals: "Arrivals", location: "Location", top: int) -> None:
    from raysim.plots.outbreak_map import time_label_of

    best = location.table(top)
    best = best[best["score"] > float("-inf")]
    found = "Likeliest sources" if len(best) else "No source found"
    write_picture(
        path,
        network,
        times=arrivals,
        candidates=best["node"].tolist(),
        ranks=best["rank"].tolist(),
        time_label=time_label_of(arrivals.times),
        title=f"{found} by {location.method} in {network.name}",
    )
