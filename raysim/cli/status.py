"""`raysim status`."""

import json
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from raysim.cli.folders import folders_in
from raysim.terminal import printable

if TYPE_CHECKING:
    from raysim.engine.running.status import Status


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="JSON is a list.")
def status(folder: str, form: str) -> None:
    """Show how far each sweep in a folder is, and whether it is running."""
    from raysim.engine.running.status import status_of

    found = [status_of(inside) for inside in folders_in(folder)]
    if form == "json":
        click.echo(json.dumps([status._asdict() for status in found]))
        return
    click.echo("\n".join(map(_line, found)))
    states = {status.state for status in found}
    if "unfinished" in states and "running" not in states:
        click.echo("No run is writing here. Run the sweep again to go on.", err=True)


def _line(status: "Status") -> str:
    total = f"{'at most ' * status.is_cap}{status.total_rows:,}"
    line = f"{status.name}: {status.state}, {status.rows:,} of {total} rows"
    line += f" ({100 * status.rows // status.total_rows}%)"
    if status.seconds_left is not None:
        left = timedelta(seconds=round(status.seconds_left))
        line += f", {left} left on {status.workers:,} worker{'s' * (status.workers > 1)}"
    line += f", {status.failed:,} failed" * bool(status.failed)
    return f"{line}\n  {printable(status.straggler)}" if status.straggler else line
