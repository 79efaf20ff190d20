"""What the commands on outbreaks read: a network or timed contacts, and times."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from estimators.errors import InputError
from raysim.cli.describe import date_order_option, network_options

if TYPE_CHECKING:
    from estimators.graph.network import Network


def contact_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `network_of` takes."""
    for option in (
        network_options,
        click.option("--weight-column", metavar="NAME", help="Which column or attribute holds the weights."),
        date_order_option,
        click.option(
            "--duration", metavar="DT", help="NETWORK holds timed contacts that each last this long."
        ),
        click.option("--contacts", is_flag=True, help="NETWORK holds timed contacts, with starts and ends."),
    ):
        command = option(command)
    return command


def is_timed(options: Mapping[str, Any]) -> bool:
    return options["contacts"] or options["duration"] is not None


def network_of(
    *,
    network_file: str,
    contacts: bool,
    duration: str | None,
    date_order: str | None,
    weights: bool,
    weight_column: str | None,
    **reading: Any,
) -> "Network":
    from estimators.graph.convert import check_direction
    from raysim.files.contacts import read_contacts
    from raysim.files.networks import read_network

    if not contacts and duration is None:
        return read_network(network_file, weights=weight_column or weights, **reading)
    if weights:
        raise InputError("timed contacts have no weights; leave out --weighted and --weight-column")
    for option in ("labels", "layout"):
        if reading.pop(option):
            raise InputError(f"timed contacts have no use for --{option}; leave it out")
    reverse = reading.pop("reverse")
    directed = check_direction(reading.pop("directed"), reverse)
    read = read_contacts(network_file, duration=duration, date_order=date_order, directed=directed, **reading)
    return read.reversed() if reverse else read


def time_of(text: str | float | None) -> Any:
    """A number, or else text that may be a date."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def check_not_input(outputs: Iterable[Path | None], network_file: str) -> None:
    for path in filter(None, outputs):
        if path.exists() and Path(network_file).exists() and path.samefile(network_file):
            raise InputError(f"{path} is the network's own file; write to another")
