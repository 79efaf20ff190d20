"""The option `--plot`, and the writing of its file."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from estimators.graph.network import Network

logger = logging.getLogger(__name__)

PICTURES = (".png", ".pdf", ".svg")


def _checked_picture(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in PICTURES:
        raise click.UsageError(
            f"{option.opts[0]} is {str(path)!r}; give a file that ends in .png, .pdf or .svg"
        )
    return path


def picture_option(subject: str) -> Callable[..., Any]:
    return click.option(
        "--plot",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        callback=_checked_picture,
        help=f"Draw {subject} to this PNG, PDF or SVG file.",
    )


plot_option = picture_option("the network")


def write_picture(path: Path, network: "Network", **marks: Any) -> None:
    """Serve `--plot`. The `marks` are those of `draw_network`."""
    from raysim.plots.outbreak_map import draw_network

    write_figure(path, lambda: draw_network(network, **marks))


def write_figure(path: Path, draw: Callable[[], Any]) -> None:
    """Serve `--plot` with the figure that `draw` makes."""
    from raysim.plots.style import images, paper_style

    with paper_style(), warnings.catch_warnings(record=True) as caught:
        (image,) = images(draw(), [path.suffix[1:]]).values()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(image)
    if caught:  # Matplotlib has one for each letter that its font lacks
        logger.warning("%s", caught[0].message)
    logger.info("Drew %s.", path)
