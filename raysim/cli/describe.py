"""`raysim network`: what was read from a network file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from raysim.cli.pictures import plot_option, write_picture
from raysim.terminal import printable

encoding_option = click.option(
    "--encoding", metavar="NAME", help="Of text that is not Unicode, such as cp1252."
)
date_order_option = click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd", "excel"]),
    help="How to read dates such as 01/02/2020, or a spreadsheet's 43862.",
)


def network_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of `read_network`, for every command that reads a network file."""
    for option in (
        encoding_option,
        click.option("--reverse", is_flag=True, help="Direct the edges against the file, as for followers."),
        click.option(
            "--directed/--undirected",
            default=None,
            help="Whether edges have a direction.  [default: as the file says]",
        ),
        click.option("--labels", metavar="NAME", help="The node attribute that holds the nodes' labels."),
        click.option("--header/--no-header", default=None, help="Whether a table starts with a header."),
        click.option("--columns", metavar="A,B", help="An edge list's two ends, by name or number from 1."),
        click.option(
            "--layout",
            type=click.Choice(["edge-list", "line-list", "matrix", "two-mode", "adjacency-list"]),
            metavar="L",
            help="edge-list, line-list, matrix, two-mode or adjacency-list.  [default: the one that fits]",
        ),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("file")
@network_options
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@plot_option
def network(file: str, form: str, plot: Path | None, **reading: Any) -> None:
    """Show what is read from a network file.

    FILE is an edge list, line list, adjacency list or matrix (text, CSV, xlsx or Parquet), or Matrix Market,
    GML, GraphML, GEXF, Pajek or node-link JSON, plain or compressed. Loops and repeated edges are dropped,
    and counted.
    """
    from raysim.files.networks import describe_dropped, read_network

    read = read_network(file, **reading)
    largest = read.largest_component()
    facts = {
        "nodes": read.nodes,
        "edges": read.edges,
        "directed": read.directed,
        "lcc_nodes": largest.nodes,
        "lcc_edges": largest.edges,
        "components": int(read.components.max()) + 1,
        "isolated_nodes": int((read.degrees + read.in_degrees == 0).sum()),
        "dropped": read.dropped._asdict(),
    }
    if form == "json":
        click.echo(json.dumps(facts, indent=2))
    else:
        labels = ", ".join(map(printable, read.labels[:5].tolist())) + ", ..." * (read.nodes > 5)
        largest_degrees = f"{read.degrees.max():,}" + f" out and {read.in_degrees.max():,} in" * read.directed
        click.echo(
            f"nodes              {read.nodes:,}\n"
            f"edges              {read.edges:,}{', directed' * read.directed}\n"
            f"degree             mean {read.degrees.mean():.2f}, largest {largest_degrees}\n"
            f"components         {facts['components']:,} (isolated nodes: {facts['isolated_nodes']:,})\n"
            f"largest component  {largest.nodes:,} nodes, {largest.edges:,} edges\n"
            f"labels             {labels}\n"
            f"dropped            {describe_dropped(read.dropped)}"
        )
    if plot:
        write_picture(plot, read)
