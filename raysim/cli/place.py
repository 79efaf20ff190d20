"""`raysim place`: where to put a budget of observers."""

from pathlib import Path
from typing import Any

import click

from raysim.cli.describe import network_options
from raysim.cli.pictures import plot_option, write_picture
from raysim.terminal import in_columns

_NAMED = 10


@click.command()
@click.argument("network_file", metavar="NETWORK")
@click.option(
    "--budget",
    "--observers",
    type=click.IntRange(min=1),
    required=True,
    metavar="N",
    help="How many observers to place.",
)
@click.option(
    "--method", metavar="M", help="k-median (the default), coverage, betweenness, degree or random."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="S", help="For --method random.")
@click.option("--format", "form", type=click.Choice(["text", "csv"]), default="text", show_default=True)
@plot_option
@network_options
def place(
    *,
    network_file: str,
    budget: int,
    method: str | None,
    seed: int,
    form: str,
    plot: Path | None,
    **reading: Any,
) -> None:
    """Choose the nodes at which to put a budget of observers.

    NETWORK is any file that `raysim network` reads. Nodes are listed in the order chosen, each with what the
    observers so far achieve: the share of nodes within one hop of one (coverage), and the mean hops to the
    nearest (mean_distance). On a directed network, reach is the share of nodes with a path to one.
    """
    import estimators
    from estimators.placement.methods import DEFAULT_PLACEMENT, check_placement
    from raysim.files.export import csv_text
    from raysim.files.networks import read_network

    method = check_placement("method", DEFAULT_PLACEMENT if method is None else method)
    placement = estimators.place(read_network(network_file, **reading), budget, method=method, seed=seed)
    table, network = placement.table(), placement.network
    if form == "csv":
        click.echo(csv_text(table).encode(), nl=False)
    else:
        columns = {
            name: table[name].map("{:.3f}".format)
            for name in ("coverage", "mean_distance", "reach")
            if name in table
        }
        columns = {"order": table.index + 1, **columns, "degree": table["degree"], "node": table["node"]}
        click.echo(
            f"{method}: {budget:,} of {network.nodes:,} "
            f"nodes.\n\n{in_columns(columns, right=len(columns) - 1)}"
        )
    if plot:
        chosen, title = placement.observers, f"Observers by {method} in {network.name}"
        write_picture(plot, network, observers=chosen, candidates=chosen[:_NAMED], title=title)
