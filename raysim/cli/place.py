"""`raysim place`: where to put a budget of observers."""

from pathlib import Path
from typing import Any

import click

from raysim.cli.network import network_options, plot_option, printable, write_picture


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
    nearest (mean_distance).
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
        lines = [
            f"{order:>6}  {coverage:8.3f}  {distance:13.3f}  {degree:>6}  {printable(node)}"
            for order, node, degree, coverage, distance in table.set_index(table.index + 1).itertuples()
        ]
        click.echo(f"{method}: {budget:,} of {network.nodes:,} nodes.\n")
        click.echo("\n".join([" order  coverage  mean_distance  degree  node", *lines]))
    if plot:
        write_picture(plot, network, observers=placement.observers, title=f"{method} in {network.name}")
