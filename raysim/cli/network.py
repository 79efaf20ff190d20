"""`raysim network`: what was read from a network file."""

import json
import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from estimators.graph.network import Network

logger = logging.getLogger(__name__)


def network_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of `read_network`, for every command that reads a network file."""
    for option in (
        click.option("--labels", metavar="NAME", help="The node attribute that holds the nodes' labels."),
        click.option("--header/--no-header", default=None, help="Whether an edge list starts with a header."),
        click.option("--columns", metavar="A,B", help="An edge list's two ends, by name or number from 1."),
    ):
        command = option(command)
    return command


def _checked_picture(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise click.UsageError(f"--plot is {str(path)!r}; give a file that ends in .png, .pdf or .svg")
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_checked_picture,
    help="Draw the network to this PNG, PDF or SVG file.",
)


def write_picture(path: Path, network: "Network", **marks: Any) -> None:
    """Serve `--plot`. The `marks` are those of `draw_network`."""
    from raysim.plots.network import draw_network

    write_figure(path, lambda: draw_network(network, **marks))


def write_figure(path: Path, draw: Callable[[], Any]) -> None:
    """Serve `--plot` with the figure that `draw` makes."""
    from raysim.plots.style import paper_style, save

    with paper_style(), warnings.catch_warnings(record=True) as caught:
        save(draw(), path.with_suffix(""), [path.suffix[1:]])
    if caught:  # Matplotlib has one for each letter that its font lacks
        logger.warning("%s", caught[0].message)
    logger.info("Drew %s.", path)


def printable(label: object) -> str:
    """A label with its control characters spelled out, so that it cannot steer the terminal."""
    return "".join(
        ascii(letter)[1:-1] if letter < " " or "\x7f" <= letter < "\xa0" else letter for letter in str(label)
    )


@click.command()
@click.argument("file")
@network_options
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@plot_option
def network(file: str, form: str, plot: Path | None, **reading: Any) -> None:
    """Show what is read from a network file.

    FILE is an edge list (text, CSV, xlsx or Parquet), or Matrix Market, GML, GraphML, GEXF or Pajek, plain
    or compressed. Direction, loops and repeated edges are dropped, and counted.
    """
    from raysim.files.networks import describe_dropped, read_network

    read = read_network(file, **reading)
    largest = read.largest_component()
    facts = {
        "nodes": read.nodes,
        "edges": read.edges,
        "lcc_nodes": largest.nodes,
        "lcc_edges": largest.edges,
        "components": int(read.components.max()) + 1,
        "isolated_nodes": int((read.degrees == 0).sum()),
        "dropped": read.dropped._asdict(),
    }
    if form == "json":
        click.echo(json.dumps(facts, indent=2))
    else:
        labels = ", ".join(map(printable, read.labels[:5].tolist())) + ", ..." * (read.nodes > 5)
        click.echo(
            f"nodes              {read.nodes:,}\n"
            f"edges              {read.edges:,}\n"
            f"degree             mean {2 * read.edges / read.nodes:.2f}, largest {read.degrees.max():,}\n"
            f"components         {facts['components']:,} (isolated nodes: {facts['isolated_nodes']:,})\n"
            f"largest component  {largest.nodes:,} nodes, {largest.edges:,} edges\n"
            f"labels             {labels}\n"
            f"dropped            {describe_dropped(read.dropped)}"
        )
    if plot:
        write_picture(plot, read)
